// The natural gradient's products in double precision, on the host.
#include "device/device.h"

namespace jebena {
namespace {

ConstDoubleMatrixView BlendedColumns(const BlendedRows& y, int first) {
  const DoubleMatrixView columns =
      y.workspace.Rows(0, y.a.rows()).Cols(0, std::min(BlendedRows::kColumns, y.a.cols() - first));
  for (int i = 0; i < columns.rows(); ++i) {
    const float *a = y.a.RowData(i) + first, *b = y.b.RowData(i) + first;
    const double of_a = y.of_a[i], of_b = y.of_b[i];
    std::transform(a, a + columns.cols(), b, columns.RowData(i),
                   [=](double p, double q) { return of_a * p + of_b * q; });
  }
  return columns;
}

}  // namespace

void Device::Gram(const BlendedRows& y, DoubleMatrixView gram) {
  for (int first = 0; first < y.a.cols(); first += BlendedRows::kColumns) {
    const ConstDoubleMatrixView columns = BlendedColumns(y, first);
    jebena::Gemm(1.0, columns, kPlain, columns, kTransposed, first == 0 ? 0.0 : 1.0, gram);
  }
}

void Device::MixRows(ConstDoubleMatrixView mix, const BlendedRows& y) {
  for (int first = 0; first < y.a.cols(); first += BlendedRows::kColumns) {
    const ConstDoubleMatrixView columns = BlendedColumns(y, first);
    const DoubleMatrixView mixed = y.workspace.Rows(mix.rows(), mix.rows()).Cols(0, columns.cols());
    jebena::Gemm(1.0, mix, kPlain, columns, kPlain, 0.0, mixed);
    y.b.Cols(first, mixed.cols()).CopyFrom(mixed);
  }
}

}  // namespace jebena

// ReLU, batch norm and bypass on the CPU: one pass for column sums, one to apply them. See Activation.
#include "device/cpu/cpu_device.h"

namespace jebena {
namespace {

enum { kScaleRow, kOffsetRow, kSlopeRow, kMapRows };

cpu::ColumnMap MapOf(const Activation& activation, ConstMatrixView rows) {
  return {activation.rectify, rows.RowData(kScaleRow), rows.RowData(kOffsetRow), rows.RowData(kSlopeRow),
          activation.columns.RowData(Activation::kRepair)};
}

struct ColumnNorm {
  ColumnNorm(const Activation& activation, int col) {
    if (activation.norm == Activation::kNoNorm) return;
    mean = activation.columns(Activation::kMean, col);
    variance = double{activation.columns(Activation::kVariance, col)} + activation.epsilon;
    scale = activation.target_rms / std::sqrt(variance);
  }

  double mean = 0, variance = 1, scale = 1;
};

}  // namespace

ConstDoubleMatrixView CpuDevice::SumColumns(ConstMatrixView shape, int kinds,
                                            FunctionRef<void(Tile, MatrixView)> sum_tile) {
  const int count = kinds * shape.cols();
  const MatrixView partial = scratch_.Reshape(*this, CountTiles(shape), count);
  ForTiles(shape, [&](Tile tile) {
    std::ranges::fill(partial.Row(tile.index), 0);
    sum_tile(tile, {partial.RowData(tile.index), kinds, shape.cols()});
  });
  const std::span<double> sums = HostScratch(count);
  constexpr int kAtOnce = 512;
  Run(cpu::Pieces(count, kAtOnce), [&](int task, int) {
    const cpu::Range cols = cpu::Range{0, count}.Within(task * kAtOnce, kAtOnce);
    std::ranges::fill(sums.subspan(cols.begin, cols.size()), 0);
    for (int tile = 0; tile < partial.rows(); ++tile) {
      for (int i = cols.begin; i < cols.end; ++i) sums[i] += partial(tile, i);
    }
  });
  return {sums.data(), kinds, shape.cols()};
}

void CpuDevice::SumColumnSquares(ConstMatrixView x, double* sums) {
  const auto moments =
      SumColumns(x, 3, [&](Tile tile, MatrixView out) { kernels_.sum_moments(false, tile(x), out); });
  std::ranges::copy(moments.Row(1), sums);
}

void CpuDevice::Activate(const Activation& activation, ConstMatrixView x, MatrixView y) {
  JEBENA_CHECK(x.rows() == y.rows() && x.cols() == y.cols() && x.cols() == activation.columns.cols());
  if (activation.measure) {
    const auto sums = SumColumns(
        x, 3, [&](Tile tile, MatrixView out) { kernels_.sum_moments(activation.rectify, tile(x), out); });
    for (int c = 0; c < x.cols(); ++c) {
      const double mean = sums(0, c) / x.rows();
      const double variance = std::max(sums(1, c) / x.rows() - mean * mean, 0.0);
      activation.columns(Activation::kMean, c) = static_cast<float>(mean);
      activation.columns(Activation::kVariance, c) = static_cast<float>(variance);
      activation.columns(Activation::kActiveShare, c) = static_cast<float>(sums(2, c) / x.rows());
    }
  }
  const MatrixView rows = column_map_.Reshape(*this, kMapRows, x.cols());
  for (int c = 0; c < x.cols(); ++c) {
    const ColumnNorm norm(activation, c);
    rows(kScaleRow, c) = static_cast<float>(norm.scale);
    rows(kOffsetRow, c) = static_cast<float>(-norm.mean * norm.scale);
  }
  const cpu::ColumnMap map = MapOf(activation, rows);
  if (activation.bypass.empty()) {
    ForTiles(x, [&](Tile tile) { kernels_.map_columns(map, tile(x), {}, 0, tile(y)); });
  }
  for (const Block& block : activation.bypass) {
    const Tile band{0, block.row, block.view.rows()};
    ForTiles(block.view, [&](Tile tile) {
      kernels_.map_columns(map, tile(band(x)), tile(block.view), activation.bypass_scale, tile(band(y)));
    });
  }
}

void CpuDevice::ActivateBackward(const Activation& activation, ConstMatrixView x, ConstMatrixView dy,
                                 MatrixView dx) {
  ConstDoubleMatrixView sums;
  if (activation.norm == Activation::kBatchMoments) {
    sums = SumColumns(x, 2, [&](Tile tile, MatrixView out) {
      kernels_.sum_gradients(activation.rectify, tile(x), tile(dy), out);
    });
  }
  const MatrixView rows = column_map_.Reshape(*this, kMapRows, x.cols());
  for (int c = 0; c < x.cols(); ++c) {
    const ColumnNorm norm(activation, c);
    double slope = 0, offset = 0;
    if (!sums.empty()) {
      slope = -norm.scale * (sums(1, c) - norm.mean * sums(0, c)) / (x.rows() * norm.variance);
      offset = -norm.scale * sums(0, c) / x.rows() - slope * norm.mean;
    }
    rows(kScaleRow, c) = static_cast<float>(norm.scale);
    rows(kSlopeRow, c) = static_cast<float>(slope);
    rows(kOffsetRow, c) = static_cast<float>(offset);
  }
  const cpu::ColumnMap map = MapOf(activation, rows);
  ForTiles(x, [&](Tile tile) { kernels_.map_columns_backward(map, tile(x), tile(dy), tile(dx)); });
}

}  // namespace jebena

#include "gmm/triangle.h"

#include "base/text.h"

namespace jebena {

std::vector<double> PackTriangle(const DoubleMatrix& matrix) {
  std::vector<double> triangle;
  for (int r = 0; r < matrix.rows(); ++r) triangle.insert(triangle.end(), &matrix(r, 0), &matrix(r, r) + 1);
  return triangle;
}

DoubleMatrix UnpackTriangle(std::span<const double> triangle, int order) {
  JEBENA_CHECK(triangle.size() == TriangleSize(order));
  DoubleMatrix matrix(order, order);
  const double* value = triangle.data();
  for (int r = 0; r < order; ++r) {
    for (int c = 0; c <= r; ++c) matrix(r, c) = matrix(c, r) = *value++;
  }
  return matrix;
}

std::vector<double> ReadTriangle(Reader& in, int order) {
  const int64_t size = TriangleSize(order);
  std::vector<double> triangle;
  if (!in.binary()) {
    in.Expect("[");
    for (std::string word; (word = in.Token()) != "]";) triangle.push_back(Parse<double>(word));
  } else if (in.Accept("DP")) {
    if (in.Int() == order) triangle = in.RawArray<double>(size);
  } else {
    in.Expect("FP");
    if (in.Int() == order) {
      const std::vector<float> values = in.RawArray<float>(size);
      triangle.assign(values.begin(), values.end());
    }
  }
  if (triangle.size() != size) Fail("the second-order statistics are not of dimension {}", order);
  return triangle;
}

template <class T>
void WriteTriangle(Writer& out, std::span<const double> triangle, int order) {
  JEBENA_CHECK(triangle.size() == TriangleSize(order));
  out.binary() ? out.Token(std::is_same_v<T, float> ? "FP" : "DP").Int(order) : out.Bytes("[");
  for (int r = 0; r < order; ++r) {
    out.Newline();
    for (const T value : triangle.subspan(TriangleSize(r), r + 1)) {
      out.binary() ? out.Raw(value) : out.Double(value);
    }
  }
  if (!out.binary()) out.Bytes("]\n");
}

template void WriteTriangle<float>(Writer&, std::span<const double>, int);
template void WriteTriangle<double>(Writer&, std::span<const double>, int);

}  // namespace jebena

// Symmetric matrices, packed as their lower triangle by rows.
#pragma once

#include <span>
#include <vector>

#include "base/encoding.h"
#include "matrix/matrix.h"

namespace jebena {

constexpr int64_t TriangleSize(int64_t order) { return order * (order + 1) / 2; }

std::vector<double> PackTriangle(const DoubleMatrix& matrix);
DoubleMatrix UnpackTriangle(std::span<const double> triangle, int order);

// Takes either precision. Throws unless the matrix has that order.
std::vector<double> ReadTriangle(Reader& in, int order);
// T is float or double.
template <class T>
void WriteTriangle(Writer& out, std::span<const double> triangle, int order);

}  // namespace jebena

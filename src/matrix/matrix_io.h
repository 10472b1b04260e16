// Matrices and vectors inside Kaldi's files. Readers take either precision, and compressed matrices.
#pragma once

#include <span>
#include <vector>

#include "base/encoding.h"
#include "matrix/matrix.h"

namespace jebena {

template <class T = float>
BasicMatrix<T> ReadMatrix(Reader& in);
void WriteMatrix(Writer& out, ConstMatrixView matrix);
void WriteMatrix(Writer& out, ConstDoubleMatrixView matrix);

template <class T = float>
std::vector<T> ReadVector(Reader& in);
void WriteVector(Writer& out, std::span<const float> vector);
void WriteVector(Writer& out, std::span<const double> vector);

// Refuses the size in a header if no matrix can have it.
void CheckMatrixSize(int rows, int cols);

}  // namespace jebena

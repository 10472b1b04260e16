#include "matrix/matrix_io.h"

#include "base/text.h"
#include "matrix/compressed_matrix.h"

namespace jebena {
namespace {

template <class T>
std::vector<T> ReadValues(Reader& in, bool doubles, uint64_t count) {
  if (doubles == std::is_same_v<T, double>) return in.RawArray<T>(count);
  const auto other = in.RawArray<std::conditional_t<std::is_same_v<T, double>, float, double>>(count);
  return {other.begin(), other.end()};
}

// Rows end at a line end or a semicolon. Brackets may touch the numbers.
template <class T>
BasicMatrix<T> ReadBracketed(Reader& in) {
  if (in.PeekByte() != '[') Fail("expected [ to begin a matrix or vector, found {}", Excerpt(in.Token()));
  in.Raw<char>();
  std::vector<T> values;
  int rows = 0;
  size_t cols = 0;
  std::string word;
  for (char c = 0; c != ']';) {
    c = in.Raw<char>();
    if (!IsSpace(c) && c != ';' && c != ']') {
      word += c;
      continue;
    }
    if (!word.empty()) values.push_back(Parse<T>(word));
    word.clear();
    const size_t in_row = values.size() - rows * cols;
    if ((c != '\n' && c != ';' && c != ']') || in_row == 0) continue;
    if (rows > 0 && in_row != cols)
      Fail("row {} has {} values, but the first has {}", rows + 1, in_row, cols);
    cols = in_row;
    ++rows;
  }
  in.AcceptLineEnd();
  return {rows, static_cast<int>(cols), std::move(values)};
}

template <class T>
void WriteAnyMatrix(Writer& out, View<const T> matrix) {
  if (matrix.empty()) matrix = {};
  if (out.binary()) {
    out.Token(std::is_same_v<T, float> ? "FM" : "DM").Int(matrix.rows()).Int(matrix.cols());
    for (int r = 0; r < matrix.rows(); ++r) out.RawArray(matrix.RowData(r), matrix.cols());
    return;
  }
  out.Bytes(matrix.empty() ? " [ " : " [");
  for (int r = 0; r < matrix.rows(); ++r) {
    out.Bytes("\n  ");
    for (const T value : matrix.Row(r)) out.Double(value);
  }
  out.Bytes("]\n");
}

template <class T>
void WriteAnyVector(Writer& out, std::span<const T> vector) {
  if (out.binary()) {
    out.Token(std::is_same_v<T, float> ? "FV" : "DV").Int(static_cast<int>(vector.size()));
    out.RawArray(vector.data(), vector.size());
    return;
  }
  out.Bytes(" [ ");
  for (const T value : vector) out.Double(value);
  out.Bytes("]\n");
}

}  // namespace

void CheckMatrixSize(int rows, int cols) {
  if (rows < 0 || cols < 0 || (rows == 0) != (cols == 0)) {
    Fail("the header claims a matrix of {} by {}; the data is damaged", rows, cols);
  }
}

template <class T>
BasicMatrix<T> ReadMatrix(Reader& in) {
  if (!in.binary()) return ReadBracketed<T>(in);
  if (in.PeekByte() == 'C') return BasicMatrix<T>(CompressedMatrix::Read(in).Decompress());
  const std::string kind = in.Token();
  if (kind != "FM" && kind != "DM") Fail("expected a matrix, found {}", Excerpt(kind));
  const int rows = in.Int(), cols = in.Int();
  CheckMatrixSize(rows, cols);
  return {rows, cols, ReadValues<T>(in, kind == "DM", static_cast<uint64_t>(rows) * cols)};
}

template <class T>
std::vector<T> ReadVector(Reader& in) {
  if (!in.binary()) {
    const BasicMatrix<T> row = ReadBracketed<T>(in);
    if (row.rows() > 1) Fail("expected a vector, found a matrix of {} rows", row.rows());
    return {row.values().begin(), row.values().end()};
  }
  const std::string kind = in.Token();
  if (kind != "FV" && kind != "DV") Fail("expected a vector, found {}", Excerpt(kind));
  return ReadValues<T>(in, kind == "DV", in.Count());
}

template Matrix ReadMatrix(Reader&);
template DoubleMatrix ReadMatrix(Reader&);
template std::vector<float> ReadVector(Reader&);
template std::vector<double> ReadVector(Reader&);

void WriteMatrix(Writer& out, ConstMatrixView matrix) { WriteAnyMatrix(out, matrix); }
void WriteMatrix(Writer& out, ConstDoubleMatrixView matrix) { WriteAnyMatrix(out, matrix); }
void WriteVector(Writer& out, std::span<const float> vector) { WriteAnyVector(out, vector); }
void WriteVector(Writer& out, std::span<const double> vector) { WriteAnyVector(out, vector); }

}  // namespace jebena

// Weights in a byte each, with a scale for each row. A bias stays a float.
#pragma once

#include <cstdint>

#include "matrix/matrix.h"

namespace jebena {

// To whole multiples of the scale that it returns. Rounding the result again changes no byte.
float RoundToInt8(std::span<const float> values, int8_t* bytes);

// Laid out for products: kTerms neighbours of a row make a word, and the words of kPanelRows rows a cache
// line. Each byte is kOffset too high, and so unsigned.
class Int8Matrix {
 public:
  static constexpr int kLargest = 127, kOffset = 128, kTerms = 4, kPanelRows = 16;

  // The bias is the last column.
  Int8Matrix(ConstMatrixView values, bool has_bias);

  int rows() const { return static_cast<int>(scales_.size()); }
  int weight_cols() const { return cols_; }
  int words() const { return (cols_ + kTerms - 1) / kTerms; }
  const float* scales() const { return scales_.data(); }
  const float* biases() const { return biases_.data(); }
  const int32_t* Word(int row, int word) const {
    return &lines_[static_cast<size_t>(row / kPanelRows) * words() + word].words[row % kPanelRows];
  }
  void WidenRow(int row, std::span<float> weights) const;

 private:
  struct alignas(64) Line {
    int32_t words[kPanelRows];
  };

  int cols_;
  std::vector<Line> lines_;
  std::vector<float> scales_, biases_;
};

}  // namespace jebena

#include "matrix/int8_matrix.h"

#include <cmath>
#include <cstring>

namespace jebena {

float RoundToInt8(std::span<const float> values, int8_t* bytes) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  const float scale = largest / Int8Matrix::kLargest, factor = std::isnormal(scale) ? 1 / scale : 0;
  constexpr float kShift = 0x1.8p23F;  // A float of this size has no fraction.
  for (const float value : values) *bytes++ = static_cast<int8_t>(value * factor + kShift - kShift);
  return scale;
}

Int8Matrix::Int8Matrix(ConstMatrixView values, bool has_bias)
    : cols_(values.cols() - (has_bias ? 1 : 0)),
      lines_(static_cast<size_t>((values.rows() + kPanelRows - 1) / kPanelRows) * words()) {
  std::vector<int8_t> bytes(static_cast<size_t>(words()) * kTerms);
  for (int r = 0; r < values.rows(); ++r) {
    scales_.push_back(RoundToInt8(values.Row(r).first(cols_), bytes.data()));
    biases_.push_back(has_bias ? values(r, cols_) : 0);
    Line* line = &lines_[static_cast<size_t>(r / kPanelRows) * words()];
    for (size_t c = 0; c < bytes.size(); c += kTerms, ++line) {
      uint32_t word = 0;
      std::memcpy(&word, &bytes[c], kTerms);
      line->words[r % kPanelRows] = static_cast<int32_t>(word ^ 0x80808080U);
    }
  }
}

void Int8Matrix::WidenRow(int row, std::span<float> weights) const {
  for (int c = 0; c < cols_; ++c)
    weights[c] =
        scales_[row] * static_cast<float>((*Word(row, c / kTerms) >> (c % kTerms * 8) & 0xff) - kOffset);
}

}  // namespace jebena

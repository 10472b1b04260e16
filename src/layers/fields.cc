#include "layers/fields.h"

#include "base/text.h"

namespace jebena {

// In text, "[ 1,2 3,4 ]".
void Fields::Read(Pairs& x) {
  x.clear();
  if (in_->binary()) {
    x = in_->RawArray<Pairs::value_type>(in_->Count());
    return;
  }
  for (in_->Expect("["); !in_->Accept("]");) {
    const std::vector<int> pair = ParseIntList(in_->Token());
    if (pair.size() != 2) Fail("expected a pair of numbers");
    x.push_back({pair[0], pair[1]});
  }
}

void Fields::Write(const Pairs& x) {
  if (out_->binary()) {
    out_->Int(static_cast<int>(x.size())).RawArray(x.data(), x.size());
    return;
  }
  out_->Token("[");
  for (const auto& [first, second] : x) out_->Token(fmt::format("{},{}", first, second));
  out_->Token("]").Newline();
}

// Text has no bytes, and gets the floats.
bool Fields::Int8(Parameter& p) {
  constexpr int kVersion = 1;
  if (!Has("<Int8>", p.int8 && !reading() && out_->binary())) return false;
  int version = kVersion, cols = p.weight_cols();
  std::vector<float> scales, biases;
  std::vector<int8_t> bytes(reading() ? 0 : static_cast<size_t>(p.rows()) * cols);
  for (int r = 0; r < p.rows() && !reading(); ++r) {
    scales.push_back(RoundToInt8(p.values.Row(r).first(cols), &bytes[static_cast<size_t>(r) * cols]));
    if (p.has_bias) biases.push_back(p.values(r, cols));
  }
  Always("<Int8>", version);
  if (version != kVersion)
    Fail("its int8 weights have version {}, and this release reads version {}", version, kVersion);
  Always("<Weights>", cols, scales, biases);
  if (!reading()) {
    out_->RawArray(bytes.data(), bytes.size());
    return true;
  }
  if (cols < 1 || scales.empty() || (!biases.empty() && biases.size() != scales.size()))
    Fail("its int8 weights have no shape");
  bytes = in_->RawArray<int8_t>(scales.size() * cols);
  p.int8 = true;
  p.has_bias = !biases.empty();
  p.values = Matrix(static_cast<int>(scales.size()), cols + (p.has_bias ? 1 : 0));
  const int8_t* next = bytes.data();
  for (int r = 0; r < p.rows(); ++r) {
    for (float& weight : p.values.Row(r).first(cols)) weight = scales[r] * static_cast<float>(*next++);
    if (p.has_bias) p.values(r, cols) = biases[r];
  }
  return true;
}

}  // namespace jebena

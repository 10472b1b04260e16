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

}  // namespace jebena

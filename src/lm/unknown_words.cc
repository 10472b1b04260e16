#include "lm/unknown_words.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

constexpr int kHandful = 5;

}  // namespace

std::optional<int> UnknownWordTally::FindPlainly(const std::string& plain) {
  if (const std::optional<int> number = words_.Find(plain)) return number;
  if (folded_words_.empty()) {
    for (const int number : words_.Numbers()) {
      const std::string& symbol = words_.Symbol(number);
      folded_words_.insert(FoldCase(symbol));
      if (PlainText(symbol) != symbol) respelled_.emplace(PlainText(symbol), number);
    }
  }
  const auto found = respelled_.find(plain);
  return found == respelled_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int> UnknownWordTally::Find(const std::string& word, double weight) {
  std::optional<int> number = words_.Find(word);
  if (!number) number = FindPlainly(PlainText(word));
  if (number) {
    known_ += weight;
    return number;
  }
  ++num_unknown_;
  unknown_ += weight;
  if (folded_words_.contains(FoldCase(word))) known_in_other_case_ += weight;
  if (examples_.size() < kHandful && std::ranges::count(examples_, word) == 0) examples_.push_back(word);
  return std::nullopt;
}

std::string UnknownWordTally::Examples() const { return Join(examples_, ", "); }

void UnknownWordTally::Check(double most_unknown) const {
  if (most_unknown >= 1 || num_unknown_ == 0) return;
  const double share = unknown_ / (known_ + unknown_);
  if (known_in_other_case_ > known_) {
    Fail(
        "{:.0f}% of the words ({}...) are not in the lexicon, because their case differs; convert one of the "
        "two to the other's upper or lower case",
        100 * share, Examples());
  }
  if (share > most_unknown && num_unknown_ > kHandful) {
    Fail(
        "{:.0f}% of the words ({}...) are not in the lexicon; check that both have the same case, "
        "punctuation and language, or raise --max-oov-rate",
        100 * share, Examples());
  }
}

}  // namespace jebena

#include "lm/unknown_words.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lm/unicode.h"

namespace jebena {
namespace {

constexpr int kHandful = 5;

}  // namespace

std::optional<int> UnknownWordTally::Find(const std::string& word, double weight) {
  std::optional<int> number = words_.Find(word);
  if (!number) number = words_.Find(ComposeAccents(word));
  if (number) {
    known_ += weight;
    return number;
  }
  if (num_unknown_++ == 0) {
    for (const int number : words_.Numbers()) folded_words_.insert(FoldCase(words_.Symbol(number)));
  }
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

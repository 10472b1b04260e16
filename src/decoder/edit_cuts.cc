#include "decoder/edit_cuts.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace jebena {
namespace {

using Words = std::span<const std::string>;
using Symbols = std::span<const int>;

class EditCutter {
 public:
  EditCutter(Words a, Words b, FunctionRef<void(Words, Words)> use) : words_a_(a), words_b_(b), use_(use) {
    std::unordered_map<std::string_view, int> numbers;
    for (const std::string& word : a) a_.push_back(numbers.emplace(word, numbers.size()).first->second);
    for (const std::string& word : b) b_.push_back(numbers.emplace(word, numbers.size()).first->second);
    matches_.resize(numbers.size());
    Cut(a_, b_, std::max<int64_t>(std::abs(std::ssize(a) - std::ssize(b)), 64));
  }

 private:
  // From all of a to each beginning of b. Too high for a path that strays further than `band` from the
  // diagonal.
  std::vector<int64_t> LastRow(Symbols a, Symbols b, int64_t band) {
    constexpr int64_t kBits = 64;
    // Each cell less the one on its left; the row begins at `edge`, in the column `left`.
    std::vector<int8_t> steps(b.size(), 1);
    int64_t left = 0, edge = 0;
    for (int64_t top = 0; top < std::ssize(a); top += kBits) {
      const Symbols stripe = a.subspan(top, std::min(kBits, std::ssize(a) - top));
      for (size_t i = 0; i < stripe.size(); ++i) matches_[stripe[i]] |= uint64_t{1} << i;
      for (; left < std::min(top - band, std::ssize(b)); ++left) edge += steps[left];
      edge += std::ssize(stripe);
      // The rows in which a cell is one more, and one less, than the one above it.
      uint64_t more = ~uint64_t{0}, less = 0;
      const size_t last = stripe.size() - 1;
      for (int64_t j = left, right = std::min(top + kBits + band, std::ssize(b)); j < right; ++j) {
        const uint64_t rose = steps[j] > 0, fell = steps[j] < 0, same = matches_[b[j]] | fell;
        const uint64_t free = (((same & more) + more) ^ more) | same | less;
        const uint64_t rises = less | ~(free | more), falls = more & free;
        steps[j] = static_cast<int8_t>((rises >> last & 1) - (falls >> last & 1));
        less = (rises << 1 | rose) & free;
        more = falls << 1 | fell | ~(rises << 1 | rose | free);
      }
      for (const int symbol : stripe) matches_[symbol] = 0;
    }
    std::vector<int64_t> row(b.size() + 1, INT32_MAX);
    row[left] = edge;
    for (size_t j = left; j < b.size(); ++j) row[j + 1] = row[j] + steps[j];
    return row;
  }

  void Cut(Symbols a, Symbols b, int64_t most_edits) {
    constexpr size_t kMostCells = 1 << 12;
    if (a.size() < 2 || a.size() * b.size() <= kMostCells)
      return use_(words_a_.subspan(a.data() - a_.data(), a.size()),
                  words_b_.subspan(b.data() - b_.data(), b.size()));
    const size_t half = a.size() / 2;
    size_t cut = 0;
    int64_t before = 0, after = 0;
    for (const std::vector back_a(a.rbegin(), a.rend() - half), back_b(b.rbegin(), b.rend());;) {
      // A path that leaves the diagonal must also come back.
      const int64_t band = (most_edits + std::abs(std::ssize(a) - std::ssize(b))) / 2 + 1;
      const std::vector<int64_t> ahead = LastRow(a.first(half), b, band),
                                 behind = LastRow(back_a, back_b, band);
      before = after = INT32_MAX;
      for (size_t j = 0; j <= b.size(); ++j) {
        if (ahead[j] + behind[b.size() - j] < before + after)
          cut = j, before = ahead[j], after = behind[b.size() - j];
      }
      if (before + after <= most_edits) break;
      most_edits = std::min(before + after, 16 * most_edits);
    }
    Cut(a.first(half), b.first(cut), before);
    Cut(a.subspan(half), b.subspan(cut), after);
  }

  Words words_a_, words_b_;
  FunctionRef<void(Words, Words)> use_;
  std::vector<int> a_, b_;
  std::vector<uint64_t> matches_;  // For each symbol, the rows of the stripe that have it.
};

}  // namespace

void ForEachShortPair(Words a, Words b, FunctionRef<void(Words, Words)> use) {
  constexpr size_t kMostWhole = 1 << 22;
  if (a.size() * b.size() <= kMostWhole) return use(a, b);
  const EditCutter cutter(a, b, use);
}

}  // namespace jebena

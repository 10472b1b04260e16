#include "decoder/edit_cuts.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "base/error.h"

namespace jebena {
namespace {

// The seeds of a that occur nowhere in b.
class LostSeeds {
 public:
  LostSeeds(Symbols a, Symbols b, int symbols) : start_(a.data()), length_(symbols > 500 ? 3 : 12) {
    // The hashes of a's seeds, in a table with open addressing. Two that are alike only make the bound
    // weaker.
    struct Slot {
      uint32_t hash = 0;
      bool used = false, found = false;
    };
    std::vector<Slot> slots(std::bit_ceil(2 * a.size() / length_ + 1));
    const auto slot_of = [&](Symbols run) -> std::pair<Slot&, uint32_t> {
      uint64_t sum = 0;
      for (size_t i = 0; i < run.size(); ++i)
        sum += std::rotl(static_cast<uint64_t>(run[i]), static_cast<int>(i * (64 / length_)));
      const auto hash = static_cast<uint32_t>((sum ^ sum >> 29) * 0x9E3779B97F4A7C15 >> 32);
      size_t place = hash;
      while (slots[place &= slots.size() - 1].used && slots[place].hash != hash) ++place;
      return {slots[place], hash};
    };
    for (size_t i = 0; i + length_ <= a.size(); i += length_) {
      const auto [slot, hash] = slot_of(a.subspan(i, length_));
      slot = {hash, true};
    }
    for (size_t j = 0; j + length_ <= b.size(); ++j) {
      if (Slot& slot = slot_of(b.subspan(j, length_)).first; slot.used) slot.found = true;
    }
    for (size_t i = 0; i + length_ <= a.size(); i += length_)
      before_.push_back(before_.back() + !slot_of(a.subspan(i, length_)).first.found);
  }

  // Those that lie wholly within a part of a.
  int Within(Symbols part) const {
    const size_t first = part.data() - start_, begin = (first + length_ - 1) / length_,
                 end = (first + part.size()) / length_;
    return begin < end ? before_[end] - before_[begin] : 0;
  }

 private:
  const int* start_;
  size_t length_;
  std::vector<int> before_ = {0};
};

class EditCutter {
 public:
  EditCutter(Symbols a, Symbols b, FunctionRef<void(Symbols, Symbols)> use)
      : use_(use),
        matches_(std::max(std::ranges::max(a), std::ranges::max(b)) + 1),
        lost_(a, b, static_cast<int>(matches_.size())) {
    const int least = std::max(lost_.Within(a), static_cast<int>(std::abs(std::ssize(a) - std::ssize(b))));
    for (int spare = kBits; !Cut(a, b, least + spare);) spare *= 2;
  }

 private:
  static constexpr int kBits = 64;

  struct Row {
    int first = 0;
    std::vector<int> distances = {};  // To the beginnings of b from the length `first` on.
  };

  // From the first `rows` of a, or if kBackwards from its last, for the paths of at most `most` edits in all.
  template <bool kBackwards>
  Row LastRow(Symbols a, Symbols b, int rows, int most) {
    const auto at = [](Symbols text, int i) { return text[kBackwards ? text.size() - 1 - i : i]; };
    const int height = static_cast<int>(a.size()), width = static_cast<int>(b.size());
    const auto lost_after = [&](int row) {
      return lost_.Within(kBackwards ? a.first(height - row) : a.subspan(row));
    };
    // Each cell less the one on its left. The cells from `left` to `right` count, and begin with `edge`.
    std::vector<int8_t> steps(width, 1);
    int left = 0, right = 0, edge = 0, last_value = 0;
    for (int top = 0; top < rows; top += kBits) {
      const int count = std::min(kBits, rows - top), bottom = top + count, lost = lost_after(bottom);
      // Beyond the diagonal from the last cell, each column costs an insertion; beyond the corner's, two.
      const int diagonal = right + count, spare = most - last_value, corner = width - (height - bottom);
      const int reach = std::min({width, diagonal + spare - lost, (spare + diagonal + corner) / 2 + 1});
      std::fill(steps.begin() + right, steps.begin() + std::max(reach, right), 1);
      right = std::max(reach, right);

      for (int i = 0; i < count; ++i) matches_[at(a, top + i)] |= uint64_t{1} << i;
      last_value = edge += count;
      // The rows in which a cell is one more, and one less, than the one above it.
      uint64_t more = ~uint64_t{0}, less = 0;
      for (int j = left; j < right; ++j) {
        const uint64_t rose = steps[j] > 0, fell = steps[j] < 0, same = matches_[at(b, j)] | fell;
        const uint64_t free = (((same & more) + more) ^ more) | same | less;
        const uint64_t rises = less | ~(free | more), falls = more & free;
        last_value += steps[j] = static_cast<int8_t>((rises >> (count - 1) & 1) - (falls >> (count - 1) & 1));
        less = (rises << 1 | rose) & free;
        more = falls << 1 | fell | ~(rises << 1 | rose | free);
      }
      for (int i = 0; i < count; ++i) matches_[at(a, top + i)] = 0;

      const auto is_hopeless = [&](int value, int j) {
        return value + std::max(lost, std::abs(corner - j)) > most;
      };
      while (left < right && is_hopeless(edge, left)) edge += steps[left++];
      while (left < right && is_hopeless(last_value, right)) last_value -= steps[--right];
      if (is_hopeless(edge, left)) return {};
    }
    Row row{left, {edge}};
    for (int j = left; j < right; ++j) row.distances.push_back(row.distances.back() + steps[j]);
    return row;
  }

  // False, and nothing is used, if their distance is more than that.
  bool Cut(Symbols a, Symbols b, int most_edits) {
    constexpr size_t kMostCells = 1 << 10;
    if (a.size() < 2 || a.size() * b.size() <= kMostCells) return use_(a, b), true;
    const int half = static_cast<int>(a.size() / 2), width = static_cast<int>(b.size());
    const Row ahead = LastRow<false>(a, b, half, most_edits);
    if (ahead.distances.empty()) return false;
    const Row behind = LastRow<true>(a, b, static_cast<int>(a.size()) - half, most_edits);
    int cut = -1, before = most_edits, after = 1;
    for (int i = 0; i < std::ssize(ahead.distances); ++i) {
      const int other = width - (ahead.first + i) - behind.first;
      if (other >= 0 && other < std::ssize(behind.distances) &&
          ahead.distances[i] + behind.distances[other] < before + after)
        cut = ahead.first + i, before = ahead.distances[i], after = behind.distances[other];
    }
    if (cut < 0) return false;
    JEBENA_CHECK(Cut(a.first(half), b.first(cut), before) && Cut(a.subspan(half), b.subspan(cut), after));
    return true;
  }

  FunctionRef<void(Symbols, Symbols)> use_;
  std::vector<uint64_t> matches_;  // For each symbol, the rows of the stripe that have it.
  LostSeeds lost_;
};

}  // namespace

void ForEachShortPair(Symbols a, Symbols b, FunctionRef<void(Symbols, Symbols)> use) {
  constexpr size_t kMostWhole = 1 << 22;
  if (a.size() * b.size() <= kMostWhole) return use(a, b);
  const EditCutter cutter(a, b, use);
}

}  // namespace jebena

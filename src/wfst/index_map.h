// A hash map from 64-bit keys to indices, in one array: the inner structure of the graph algorithms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace jebena {

constexpr uint64_t PairKey(int high, int low) {
  return static_cast<uint64_t>(static_cast<uint32_t>(high)) << 32 | static_cast<uint32_t>(low);
}

// It cannot be iterated over, so no result depends on the order of its slots.
class IndexMap {
 public:
  static constexpr int kAbsent = -1;

  int Find(uint64_t key) const { return slots_[SlotOf(key)].index; }

  // The key's index, which becomes `index` if the key is new.
  int Insert(uint64_t key, int index) {
    Slot& slot = slots_[SlotOf(key)];
    if (slot.index != kAbsent) return slot.index;
    slot = {key, index};
    if (++size_ * 3 > slots_.size() * 2) Grow();
    return index;
  }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t key = 0;
    int index = kAbsent;
  };

  size_t SlotOf(uint64_t key) const {
    size_t place = ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15) >> shift_;
    while (slots_[place].index != kAbsent && slots_[place].key != key)
      place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  void Grow() {
    --shift_;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.index != kAbsent) slots_[SlotOf(slot.key)] = slot;
    }
  }

  int shift_ = 64 - 6;
  std::vector<Slot> slots_ = std::vector<Slot>(1 << 6);
  size_t size_ = 0;
};

}  // namespace jebena

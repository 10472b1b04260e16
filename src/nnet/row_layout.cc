#include "nnet/row_layout.h"

#include <algorithm>

namespace jebena {

RowLayout::RowLayout(const Demand& demand, int period) : period_(period) {
  for (const auto& [time, sequences] : demand) slots_.push_back({time, 0, sequences});
  std::ranges::sort(slots_, {}, [&](const Slot& slot) { return Rank(slot.time); });
  for (size_t i = 1; i < slots_.size(); ++i)
    slots_[i].first_row = slots_[i - 1].first_row + slots_[i - 1].sequences;
}

const RowLayout::Slot* RowLayout::Find(int time) const {
  const auto slot =
      std::ranges::lower_bound(slots_, Rank(time), {}, [&](const Slot& s) { return Rank(s.time); });
  return slot != slots_.end() && slot->time == time ? &*slot : nullptr;
}

std::vector<std::vector<int>> RowLayout::RowsBySequence() const {
  std::vector<Slot> by_time = slots_;
  std::ranges::sort(by_time, {}, &Slot::time);
  std::vector<std::vector<int>> rows;
  for (const Slot& slot : by_time) {
    if (std::ssize(rows) < slot.sequences) rows.resize(slot.sequences);
    for (int n = 0; n < slot.sequences; ++n) rows[n].push_back(slot.first_row + n);
  }
  return rows;
}

ImageGrid RowLayout::Grid(std::span<const int> heights) const {
  ImageGrid grid;
  for (const Slot& slot : slots_) grid.columns.push_back(slot.first_row);
  int top = 0, width = static_cast<int>(slots_.size());
  for (const int height : heights) {
    while (slots_[width - 1].sequences <= top) --width;
    grid.images.push_back({width, height, top});
    top += height;
  }
  return grid;
}

}  // namespace jebena

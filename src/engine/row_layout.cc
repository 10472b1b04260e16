#include "engine/row_layout.h"

#include <algorithm>
#include <set>

namespace jebena {

// A sweep over the ends of the runs.
RowLayout::RowLayout(std::span<const Run> runs, int period) : period_(period) {
  struct Edge {
    int time, sequences;
    bool opens;
  };
  std::vector<Edge> edges;
  for (const Run& run : runs) {
    if (run.frames <= 0 || run.sequences <= 0) continue;
    edges.push_back({run.time, run.sequences, true});
    edges.push_back({run.time + run.frames * period, run.sequences, false});
  }
  std::ranges::sort(edges, {}, [&](const Edge& edge) { return Rank(edge.time); });
  std::multiset<int> open;
  int64_t rows = 0;
  for (int since = 0; const Edge& edge : edges) {
    if (!open.empty() && edge.time != since) {
      const Run run{since, (edge.time - since) / period, *open.rbegin(), static_cast<int>(rows)};
      if ((rows += int64_t{run.frames} * run.sequences) > INT32_MAX) Fail("a batch has too many frames");
      const bool goes_on = !runs_.empty() && runs_.back().sequences == run.sequences &&
                           runs_.back().time + runs_.back().frames * period == since;
      if (goes_on) {
        runs_.back().frames += run.frames;
      } else {
        runs_.push_back(run);
      }
    }
    since = edge.time;
    edge.opens ? open.insert(edge.sequences) : open.erase(open.find(edge.sequences));
  }
}

std::optional<RowLayout::Run> RowLayout::From(int time) const {
  const auto after =
      std::ranges::upper_bound(runs_, Rank(time), {}, [&](const Run& run) { return Rank(run.time); });
  if (after == runs_.begin()) return std::nullopt;
  const Run& run = *std::prev(after);
  const int skipped = (time - run.time) / period_;
  if (Rank(time).first != Rank(run.time).first || skipped >= run.frames) return std::nullopt;
  return Run{time, run.frames - skipped, run.sequences, run.first_row + skipped * run.sequences};
}

std::vector<int> RowLayout::Lengths() const {
  std::vector<int> lengths;
  for (const Run& run : runs_) {
    if (std::ssize(lengths) < run.sequences) lengths.resize(run.sequences);
    for (int n = 0; n < run.sequences; ++n) lengths[n] += run.frames;
  }
  return lengths;
}

std::vector<RowLayout::Slot> RowLayout::Slots() const {
  std::vector<Slot> slots;
  for (const Run& run : runs_) {
    for (int i = 0; i < run.frames; ++i)
      slots.push_back({run.time + i * period_, run.first_row + i * run.sequences, run.sequences});
  }
  return slots;
}

std::vector<std::vector<int>> RowLayout::RowsBySequence() const {
  std::vector<Slot> by_time = Slots();
  if (period_ > 1) std::ranges::sort(by_time, {}, &Slot::time);
  std::vector<std::vector<int>> rows;
  for (const Slot& slot : by_time) {
    if (std::ssize(rows) < slot.sequences) rows.resize(slot.sequences);
    for (int n = 0; n < slot.sequences; ++n) rows[n].push_back(slot.first_row + n);
  }
  return rows;
}

ImageGrid RowLayout::Grid(std::span<const int> heights) const {
  const std::vector<Slot> slots = Slots();
  ImageGrid grid;
  for (const Slot& slot : slots) grid.columns.push_back(slot.first_row);
  int top = 0, width = static_cast<int>(slots.size());
  for (const int height : heights) {
    while (slots[width - 1].sequences <= top) --width;
    grid.images.push_back({width, height, top});
    top += height;
  }
  return grid;
}

}  // namespace jebena

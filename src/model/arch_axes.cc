#include "model/arch_axes.h"

#include <algorithm>

#include "base/error.h"

namespace jebena {
namespace {

using Sizes = std::array<int, 4>;
constexpr int64_t kLargestFrame = 1 << 20;

// Of the sizes in front of time or the batch; of all, for any other `end`.
int64_t ProductBefore(const Sizes& sizes, int end) {
  int64_t product = 1;
  for (auto size = sizes.begin(); size != sizes.end() && *size != end; ++size)
    product = std::min(product * std::max(*size, 1), kLargestFrame + 1);
  return product;
}

bool TimeComesFirst(const Sizes& sizes) {
  return std::ranges::find(sizes, ArchAxes::kTime) < std::ranges::find(sizes, ArchAxes::kBatch);
}

}  // namespace

int ArchAxes::At(int axis) const {
  if (axis < 0 || axis >= std::ssize(sizes_)) Fail("there is no axis {}: they are 0 to 3", axis);
  return sizes_[axis];
}

int ArchAxes::FrameDim() const { return static_cast<int>(ProductBefore(sizes_, 0)); }

void ArchAxes::View(std::span<const int> sizes) {
  Sizes next{};
  if (std::ranges::min(sizes) < -1 || std::ranges::count(sizes, -1) > 1)
    Fail("a view takes sizes, 0, and at most one -1");
  for (int axis = 0; axis < std::ssize(next); ++axis)
    next[axis] = sizes[axis] == 0 ? sizes_[axis] : sizes[axis];
  const auto has = [&](int kind) { return std::ranges::count(next, kind) == 1; };
  const int rest = static_cast<int>(FrameDim() / ProductBefore(next, 0));
  std::ranges::replace(next, -1, !has(kTime) ? kTime : !has(kBatch) ? kBatch : rest);
  const auto same_before = [&](int end) { return ProductBefore(next, end) == ProductBefore(sizes_, end); };
  if (!has(kTime) || !has(kBatch) || has(0) || !same_before(0))
    Fail("the view does not fit frames of {} values", FrameDim());
  if (!same_before(kTime) || !same_before(kBatch) || TimeComesFirst(next) != TimeComesFirst(sizes_))
    Fail("a view that mixes frames or utterances is not supported");
  // The order of the values within a frame is ours to choose, as the weights start at random.
  for (int axis = 0; next != sizes_ && axis < std::ssize(next); ++axis)
    inner_ = next[axis] > 0 ? axis : inner_;
  sizes_ = next;
}

void ArchAxes::Reorder(std::span<const int> order) {
  if (!std::ranges::is_permutation(order, Sizes{0, 1, 2, 3}))
    Fail("the order must have each of 0, 1, 2 and 3");
  const Sizes old = sizes_;
  for (size_t axis = 0; axis < old.size(); ++axis) sizes_[axis] = old[order[axis]];
  inner_ = static_cast<int>(std::ranges::find(order, inner_) - order.begin());
}

void ArchAxes::Resize(int axis, int size) {
  sizes_[inner_ = axis] = size;
  if (size < 1 || FrameDim() > kLargestFrame) Fail("a size of {} is out of range", size);
}

}  // namespace jebena

// The four axes of an .arch network's tensors, as views and reorderings move them about. One is time and one
// the batch; the other two make up a frame.
#pragma once

#include <array>
#include <span>

namespace jebena {

class ArchAxes {
 public:
  static constexpr int kTime = -2, kBatch = -3;

  // As the features come: time, feature, 1, batch.
  explicit ArchAxes(int features) : sizes_{kTime, features, 1, kBatch} {}

  // A size, kTime or kBatch.
  int At(int axis) const;
  int FrameDim() const;
  // Whether the values along this axis lie side by side in a frame.
  bool IsInnermost(int axis) const {
    return At(axis) > 0 && (At(axis) == 1 || At(axis) == FrameDim() || axis == inner_);
  }

  // -1 is inferred, and 0 keeps what the axis was. Refuses a view that would mix frames.
  void View(std::span<const int> sizes);
  void Reorder(std::span<const int> order);
  // For a layer that leaves this axis the innermost.
  void Resize(int axis, int size);

 private:
  std::array<int, 4> sizes_;
  int inner_ = 1;
};

}  // namespace jebena

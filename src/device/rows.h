// Moving the rows of one sequence, which lie among those of the others, to and from a matrix of their own.
#pragma once

#include <utility>

#include "device/device.h"

namespace jebena {

inline void CopyRows(Device& device, const Block& source, const Target& target) {
  static constexpr float kOne = 1;
  device.Combine({&kOne, 1, 1}, {&source, 1}, {&target, 1});
}

// Hands out matrices from an op's temporary space.
class Carver {
 public:
  static size_t Floats(int rows, int cols) {
    return (static_cast<size_t>(rows) * cols / kAlignment + 1) * kAlignment;
  }

  Carver(Device& device, float* memory) : device_(device), next_(memory) {}

  MatrixView Take(int rows, int cols) {
    return {std::exchange(next_, next_ + Floats(rows, cols)), rows, cols};
  }
  MatrixView Gather(ConstMatrixView source, std::span<const int> rows) {
    const MatrixView copy = Take(static_cast<int>(rows.size()), source.cols());
    CopyRows(device_, {source, 0, 0, rows}, {copy});
    return copy;
  }

 private:
  static constexpr size_t kAlignment = 16;

  Device& device_;
  float* next_;
};

}  // namespace jebena

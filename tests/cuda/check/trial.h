// One seeded use of a device's operations, and all that it leaves in memory.
#pragma once

#include <list>

#include "base/random.h"
#include "device/device.h"

namespace jebena {

struct TrialShape {
  int rows, cols;
};

// The values of each matrix, and of each result on the host.
using Outcome = std::vector<std::vector<double>>;

// The largest difference, as a share of the largest value in its matrix or of 1. Values that are not finite
// must be alike.
double Difference(const Outcome& a, const Outcome& b);

// Matrices lie in frames of NaN, so that an operation that reads or writes beside one is noticed.
class Trial {
 public:
  // With `short_numbers`, the Gaussians have 8 significant bits.
  Trial(Device& device, TrialShape shape, bool short_numbers = false)
      : device(device),
        rows(shape.rows),
        cols(shape.cols),
        kept_bits_(short_numbers ? 0xffff0000 : 0xffffffff) {}

  MatrixView Put(ConstMatrixView host);
  MatrixView Gaussian(int height, int width, float deviation = 1);
  MatrixView Gaussian() { return Gaussian(rows, cols); }
  // NaN, for a result.
  MatrixView Unset(int height, int width);
  MatrixView Unset() { return Unset(rows, cols); }
  // Left out of the outcome.
  MatrixView Private(int height, int width) { return private_.emplace_back(device, height, width).view(); }
  double* Results(size_t count = 1) { return results_.emplace_back(count, NAN).data(); }
  // Rows below `limit`, in runs, and some kNoRow.
  std::span<const int> Picks(int count, int limit);

  Outcome Finish();

  Device& device;
  const int rows, cols;
  Random random = Random(rows, "trial").For(cols);

 private:
  uint32_t kept_bits_;
  std::list<DeviceMatrix> frames_, private_;
  std::list<std::vector<double>> results_;
  std::list<std::vector<int>> picks_;
};

}  // namespace jebena

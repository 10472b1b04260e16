// The power spectra of several frames at once. The frames lie across the lanes of a vector, so that no
// butterfly crosses lanes; that is four times as fast as a library's transform of one frame.
//
// With N real samples as N/2 complex ones z, and Z their transform,
//
//   X(k) = (Z(k) + Z*(N/2 - k)) / 2 - i exp(-2 pi i k / N) (Z(k) - Z*(N/2 - k)) / 2.
#pragma once

#include <complex>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

class FramesFft {
 public:
  static constexpr int kFrames = 4;

  // The size is a power of two, and at least 2.
  explicit FramesFft(int size);
  // `frames` has kFrames rows. Each row of `power`, which may have fewer, gets the bins below size / 2.
  void Power(ConstMatrixView frames, MatrixView power);

 private:
  using Lanes = float __attribute__((vector_size(kFrames * sizeof(float))));
  struct Point {
    Lanes real, imag;
  };

  std::vector<std::complex<float>> roots_;  // exp(-2 pi i k / N).
  std::vector<int> reversed_;
  std::vector<Point> points_;
};

}  // namespace jebena

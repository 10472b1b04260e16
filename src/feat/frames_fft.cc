#include "feat/frames_fft.h"

#include <bit>
#include <numbers>

namespace jebena {

FramesFft::FramesFft(int size) : reversed_(size / 2), points_(size / 2) {
  JEBENA_CHECK(size >= 2 && std::has_single_bit(static_cast<unsigned>(size)));
  for (int k = 0; k < size / 2; ++k) {
    roots_.emplace_back(std::polar(1.0, -2 * std::numbers::pi * k / size));
    reversed_[k] = reversed_[k / 2] / 2 + k % 2 * (size / 4);
  }
}

void FramesFft::Power(ConstMatrixView frames, MatrixView power) {
  const int half = static_cast<int>(points_.size());
  JEBENA_CHECK(frames.rows() == kFrames && frames.cols() == 2 * half && power.cols() <= half);
  const auto samples = [&](int t) { return Lanes{frames(0, t), frames(1, t), frames(2, t), frames(3, t)}; };
  const auto rotated = [](Point p, std::complex<float> w) {
    return Point{p.real * w.real() - p.imag * w.imag(), p.real * w.imag() + p.imag * w.real()};
  };
  Point* z = points_.data();
  for (int k = 0; k < half; ++k) z[reversed_[k]] = {samples(2 * k), samples(2 * k + 1)};

  for (int span = 1; span < half; span *= 2) {
    for (ptrdiff_t k = 0; k < span; ++k) {
      const std::complex<float> root = roots_[k * (half / span)];
      for (ptrdiff_t i = k; i < half; i += ptrdiff_t{2} * span) {
        const Point a = z[i], b = rotated(z[i + span], root);
        z[i] = {a.real + b.real, a.imag + b.imag};
        z[i + span] = {a.real - b.real, a.imag - b.imag};
      }
    }
  }

  for (int k = 0; k < power.cols(); ++k) {
    const Point a = z[k], b = z[(half - k) & (half - 1)];
    const Point odd = rotated({a.imag + b.imag, b.real - a.real}, roots_[k]);
    const Lanes real = a.real + b.real + odd.real, imag = a.imag - b.imag + odd.imag;
    const Lanes squares = (real * real + imag * imag) * 0.25F;
    for (int frame = 0; frame < power.rows(); ++frame) power(frame, k) = squares[frame];
  }
}

}  // namespace jebena

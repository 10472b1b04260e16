// Short-time power spectra. A frame loses its mean, is pre-emphasised (y[t] = x[t] - a x[t-1]), multiplied by
// the window and padded with zeros.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "feat/frames_fft.h"
#include "matrix/matrix.h"

struct kiss_fftr_state;

namespace jebena {

struct FrameOptions {
  void Register(Options& options);

  float sample_frequency = 16000;
  float frame_length_ms = 25, frame_shift_ms = 10;
  float preemphasis = 0.97F;
  std::string window_type = "povey";
  float blackman_coefficient = 0.42F;
  bool remove_dc_offset = true;
  bool round_to_power_of_two = true;
  bool snip_edges = true;
  bool raw_energy = true;
};

class SpectrumAnalyser {
 public:
  explicit SpectrumAnalyser(const FrameOptions& options);

  int fft_size() const { return padded_.cols(); }
  // In samples: of a frame, from one to the next, and where the first begins.
  int length() const { return length_; }
  int shift() const { return shift_; }
  int first_start() const { return options_.snip_edges ? 0 : shift_ / 2 - length_ / 2; }
  int FrameCount(int samples) const;
  // Fills the bins below the Nyquist frequency, fft_size() / 2 of them, and returns the frame's energy.
  float Analyse(std::span<const float> signal, int frame, std::span<float> power);
  // So too for as many frames as `power` has rows, and faster. `energies` may be empty.
  void Analyse(std::span<const float> signal, int first_frame, MatrixView power, std::span<float> energies);

 private:
  void CutFrame(std::span<const float> signal, int frame);
  // Returns the energy.
  float PrepareFrame(std::span<const float> signal, int frame, std::span<float> padded);
  void Transform(MatrixView power);

  FrameOptions options_;
  int length_, shift_;
  std::vector<float> window_, frame_;
  Matrix padded_;
  std::optional<FramesFft> frames_fft_;
  // For sizes that are no power of two.
  std::vector<float> transform_;
  std::unique_ptr<kiss_fftr_state, void (*)(void*)> fft_;
};

}  // namespace jebena

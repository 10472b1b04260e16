// Short-time power spectra. A frame loses its mean, is pre-emphasised (y[t] = x[t] - a x[t-1]), multiplied by
// the window and padded with zeros.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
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

  int fft_size() const { return static_cast<int>(padded_.size()); }
  int FrameCount(int samples) const;
  // Fills the bins below the Nyquist frequency, fft_size() / 2 of them, and returns the frame's energy.
  float Analyse(std::span<const float> signal, int frame, std::span<float> power);

 private:
  void CutFrame(std::span<const float> signal, int frame);

  FrameOptions options_;
  int length_, shift_;
  std::vector<float> window_, frame_, padded_, transform_;
  std::unique_ptr<kiss_fftr_state, void (*)(void*)> fft_;
};

}  // namespace jebena

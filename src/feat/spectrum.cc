#include "feat/spectrum.h"

#include <kiss_fftr.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace jebena {
namespace {

int SamplesIn(float milliseconds, float rate, const char* option) {
  constexpr int kLongest = 1 << 20;
  const double samples = rate * 0.001 * milliseconds;
  if (!(rate >= 1 && samples >= 2 && samples <= kLongest)) {
    Fail("--{}={} at {} Hz must come to between 2 and {} samples", option, milliseconds, rate, kLongest);
  }
  return static_cast<int>(samples);
}

// `angle` runs from 0 to 2 pi over the frame.
double WindowAt(const FrameOptions& options, double angle) {
  const std::string& type = options.window_type;
  const double hann = 0.5 - 0.5 * std::cos(angle), blackman = options.blackman_coefficient;
  if (type == "povey") return std::pow(hann, 0.85);
  if (type == "hanning" || type == "periodic-hann") return hann;
  if (type == "hamming") return 0.54 - 0.46 * std::cos(angle);
  if (type == "sine") return std::sin(angle / 2);
  if (type == "blackman") return blackman - 0.5 * std::cos(angle) + (0.5 - blackman) * std::cos(2 * angle);
  if (type == "rectangular") return 1;
  Fail("--window-type must be povey, hanning, hamming, sine, blackman or rectangular, not '{}'", type);
}

// Separate partial sums let the compiler use vectors without reordering anything.
template <class Term>
float SumOf(std::span<const float> values, const Term& term) {
  constexpr size_t kLanes = 16;
  float lanes[kLanes] = {};
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(values[i + lane]);
  }
  for (; i < values.size(); ++i) lanes[0] += term(values[i]);
  return std::accumulate(lanes, lanes + kLanes, 0.0F);
}

}  // namespace

void FrameOptions::Register(Options& options) {
  options.Add("sample-frequency", &sample_frequency, "The rate, in Hz, at which audio is analysed");
  options.Add("frame-length", &frame_length_ms, "In milliseconds");
  options.Add("frame-shift", &frame_shift_ms, "In milliseconds");
  options.Add("preemphasis-coefficient", &preemphasis,
              "The share of the sample before that each sample loses");
  options.Add("window-type", &window_type, "povey, hanning, hamming, sine, blackman or rectangular");
  options.Add("blackman-coeff", &blackman_coefficient, "The constant term of the Blackman window");
  options.Add("remove-dc-offset", &remove_dc_offset, "Centre each frame on zero");
  options.Add("round-to-power-of-two", &round_to_power_of_two, "Pad frames to a power of two for the FFT");
  options.Add("snip-edges", &snip_edges,
              "Keep only frames that lie within the audio; otherwise mirror its ends");
  options.Add("raw-energy", &raw_energy, "Measure the energy ahead of pre-emphasis and the window");
}

SpectrumAnalyser::SpectrumAnalyser(const FrameOptions& options)
    : options_(options),
      length_(SamplesIn(options.frame_length_ms, options.sample_frequency, "frame-length")),
      shift_(SamplesIn(options.frame_shift_ms, options.sample_frequency, "frame-shift")),
      frame_(length_),
      padded_(FramesFft::kFrames,
              options.round_to_power_of_two ? static_cast<int>(std::bit_ceil<size_t>(length_)) : length_),
      transform_(fft_size() + 2),
      fft_(nullptr, std::free) {
  if (options.preemphasis < 0 || options.preemphasis > 1)
    Fail("--preemphasis-coefficient must be from 0 to 1");
  if (fft_size() % 2 != 0) Fail("frames of {} samples, an odd number, need --round-to-power-of-two", length_);
  const int period = options.window_type == "periodic-hann" ? length_ : length_ - 1;
  for (int t = 0; t < length_; ++t) {
    window_.push_back(static_cast<float>(WindowAt(options, 2 * std::numbers::pi * t / period)));
  }
  if (std::has_single_bit<size_t>(fft_size())) {
    frames_fft_.emplace(fft_size());
    return;
  }
  fft_.reset(kiss_fftr_alloc(fft_size(), 0, nullptr, nullptr));
  if (!fft_) throw std::bad_alloc();
}

int SpectrumAnalyser::FrameCount(int samples) const {
  if (!options_.snip_edges) return static_cast<int>((int64_t{samples} + shift_ / 2) / shift_);
  return samples < length_ ? 0 : 1 + (samples - length_) / shift_;
}

void SpectrumAnalyser::CutFrame(std::span<const float> signal, int frame) {
  const int64_t size = std::ssize(signal);
  const int64_t start = int64_t{frame} * shift_ + first_start();
  if (start >= 0 && start + length_ <= size) {
    std::copy_n(signal.begin() + start, length_, frame_.begin());
    return;
  }
  // Mirrored at both ends, the signal repeats every 2 * size samples.
  for (int t = 0; t < length_; ++t) {
    const int64_t phase = ((start + t) % (2 * size) + 2 * size) % (2 * size);
    frame_[t] = signal[std::min(phase, 2 * size - 1 - phase)];
  }
}

float SpectrumAnalyser::PrepareFrame(std::span<const float> signal, int frame, std::span<float> padded) {
  CutFrame(signal, frame);
  if (options_.remove_dc_offset) {
    const float mean = SumOf(frame_, [](float x) { return x; }) / static_cast<float>(length_);
    for (float& x : frame_) x -= mean;
  }
  const float a = options_.preemphasis;
  padded[0] = window_[0] * (frame_[0] - a * frame_[0]);
  for (int t = 1; t < length_; ++t) padded[t] = window_[t] * (frame_[t] - a * frame_[t - 1]);
  return SumOf(options_.raw_energy ? frame_ : padded, [](float x) { return x * x; });
}

void SpectrumAnalyser::Transform(MatrixView power) {
  if (frames_fft_) return frames_fft_->Power(padded_, power);
  for (int t = 0; t < power.rows(); ++t) {
    kiss_fftr(fft_.get(), padded_.RowData(t), reinterpret_cast<kiss_fft_cpx*>(transform_.data()));
    const float* bin = transform_.data();
    for (int k = 0; k < power.cols(); ++k, bin += 2) power(t, k) = bin[0] * bin[0] + bin[1] * bin[1];
  }
}

void SpectrumAnalyser::Analyse(std::span<const float> signal, int first_frame, MatrixView power,
                               std::span<float> energies) {
  for (int done = 0; done < power.rows(); done += padded_.rows()) {
    const int count = std::min(padded_.rows(), power.rows() - done);
    for (int t = 0; t < count; ++t) {
      const float energy = PrepareFrame(signal, first_frame + done + t, padded_.Row(t));
      if (!energies.empty()) energies[done + t] = energy;
    }
    Transform(power.Rows(done, count));
  }
}

float SpectrumAnalyser::Analyse(std::span<const float> signal, int frame, std::span<float> power) {
  float energy = 0;
  Analyse(signal, frame, {power.data(), 1, static_cast<int>(power.size())}, {&energy, 1});
  return energy;
}

}  // namespace jebena

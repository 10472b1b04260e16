#include "feat/whisper_mel.h"

#include <algorithm>
#include <cmath>

#include "feat/spectrum.h"
#include "matrix/linalg.h"

namespace jebena {
namespace {

constexpr int kWhisperWindow = 400, kWhisperBins = kWhisperWindow / 2;

// The scale is linear up to 1 kHz, which is 15 mels, and then takes 27 mels for each factor of 6.4. Each
// triangle has an area of 1.
Matrix SlaneyFilters(int filters) {
  const double top = 15 + 27 * std::log(kWhisperRate / 2000.0) / std::log(6.4);
  const auto edge = [&](int index) {
    const double mel = top * index / (filters + 1);
    return mel < 15 ? mel * 1000 / 15 : 1000 * std::pow(6.4, (mel - 15) / 27);
  };
  Matrix weights(filters, kWhisperBins);
  for (int m = 0; m < filters; ++m) {
    const double low = edge(m), peak = edge(m + 1), high = edge(m + 2);
    for (int bin = 0; bin < kWhisperBins; ++bin) {
      const double hertz = 1.0 * bin * kWhisperRate / kWhisperWindow;
      const double share = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      weights(m, bin) = static_cast<float>(std::max(share, 0.0) * 2 / (high - low));
    }
  }
  return weights;
}

}  // namespace

Matrix WhisperSpectrogram(std::span<const float> signal) {
  Matrix spectrogram(static_cast<int>(signal.size() / kWhisperStep), kWhisperBins);
  if (spectrogram.empty()) return spectrogram;
  // Frames are centred on the steps. The signal is mirrored about its first and last samples.
  const int64_t period = 2 * (std::ssize(signal) - 1);
  std::vector<float> padded(signal.size() + kWhisperWindow);
  for (int64_t t = 0; t < std::ssize(padded); ++t) {
    const int64_t phase = std::abs(t - kWhisperWindow / 2) % period;
    padded[t] = signal[std::min(phase, period - phase)];
  }
  SpectrumAnalyser({.preemphasis = 0,
                    .window_type = "periodic-hann",
                    .remove_dc_offset = false,
                    .round_to_power_of_two = false})
      .Analyse(padded, 0, spectrogram, {});
  for (float& value : spectrogram.values()) value = std::sqrt(value) / 32768;
  return spectrogram;
}

Matrix WhisperFeatures(Matrix spectrogram, int filters) {
  for (float& value : spectrogram.values()) value *= value;
  Matrix features(spectrogram.rows(), filters);
  Gemm(1, spectrogram, kPlain, SlaneyFilters(filters), kTransposed, 0, features);
  const float floor = std::max(std::ranges::max(features.values()) * 1e-8F, 1e-10F);
  for (float& value : features.values()) value = std::log10(std::max(value, floor)) / 4 + 1;
  return features;
}

}  // namespace jebena

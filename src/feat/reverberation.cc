#include "feat/reverberation.h"

#include <kiss_fftr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <memory>

#include "base/error.h"

namespace jebena {
namespace {

double Power(std::span<const float> signal) {
  double sum = 0;
  for (const double sample : signal) sum += sample * sample;
  return sum / static_cast<double>(signal.size());
}

using Plan = std::unique_ptr<kiss_fftr_state, decltype(&std::free)>;
Plan PlanOf(size_t size, bool inverse) {
  return {kiss_fftr_alloc(static_cast<int>(size), inverse, nullptr, nullptr), &std::free};
}

void AddNoise(const AddedNoise& noise, double speech_power, int rate, std::span<float> signal) {
  const double power = Power(noise.samples);
  if (!(power > 0)) Fail("a noise has no sound, so no level gives it an SNR of {}", noise.snr);
  if (!(noise.start_seconds >= 0)) Fail("a noise cannot start at {} s", noise.start_seconds);
  const auto gain = static_cast<float>(std::sqrt(std::pow(10, -noise.snr / 10) * speech_power / power));
  const auto start = static_cast<size_t>(std::min<double>(noise.start_seconds * rate, signal.size()));
  for (size_t i = 0; i < noise.samples.size() && start + i < signal.size(); ++i)
    signal[start + i] += gain * noise.samples[i];
}

}  // namespace

// Overlap-add: each block of the signal is padded so that its product with the response does not wrap around.
std::vector<float> Convolve(std::span<const float> signal, std::span<const float> response) {
  JEBENA_CHECK(!signal.empty() && !response.empty());
  const size_t size = std::bit_ceil(std::max<size_t>(2 * response.size(), 256));
  const size_t step = size - response.size() + 1;
  const Plan forward = PlanOf(size, false), inverse = PlanOf(size, true);
  std::vector<float> block(size), result(signal.size() + response.size() - 1);
  const auto transform = [&](std::span<const float> part) {
    std::fill(std::ranges::copy(part, block.begin()).out, block.end(), 0);
    std::vector<std::complex<float>> spectrum(size / 2 + 1);
    kiss_fftr(forward.get(), block.data(), reinterpret_cast<kiss_fft_cpx*>(spectrum.data()));
    return spectrum;
  };
  const auto filter = transform(response);
  for (size_t begin = 0; begin < signal.size(); begin += step) {
    auto spectrum = transform(signal.subspan(begin, std::min(step, signal.size() - begin)));
    for (size_t k = 0; k < spectrum.size(); ++k) spectrum[k] *= filter[k] / static_cast<float>(size);
    kiss_fftri(inverse.get(), reinterpret_cast<const kiss_fft_cpx*>(spectrum.data()), block.data());
    for (size_t i = 0; i < size && begin + i < result.size(); ++i) result[begin + i] += block[i];
  }
  return result;
}

std::vector<float> Reverberation::Apply(std::span<const float> signal, int rate) const {
  constexpr double kEarlyBefore = 0.001, kEarlyAfter = 0.05, kMostSamples = 1e9;
  if (signal.empty()) Fail("the recording has no samples");
  if (!(static_cast<double>(duration) * rate < kMostSamples))
    Fail("a duration of {} s is too long", duration);
  const double power = Power(signal);
  double speech_power = power;
  size_t delay = 0;
  std::vector<float> wet(signal.begin(), signal.end());
  if (!response.empty()) {
    const auto peak = static_cast<double>(std::ranges::max_element(response) - response.begin());
    const auto begin = static_cast<size_t>(std::max(peak - kEarlyBefore * rate, 0.0));
    const auto end = std::min(static_cast<size_t>(peak + kEarlyAfter * rate), response.size());
    speech_power = Power(Convolve(signal, std::span(response).subspan(begin, end - begin)));
    wet = Convolve(signal, response);
    if (shift_output) delay = static_cast<size_t>(peak);
  }
  for (const AddedNoise& noise : noises) AddNoise(noise, speech_power, rate, wet);

  double gain = volume > 0 ? volume : 1;
  if (const double now = Power(wet); volume <= 0 && normalize_output && now > 0)
    gain = std::sqrt(power / now);
  const size_t period = shift_output ? signal.size() : wet.size();
  std::vector<float> result(duration > 0 ? static_cast<size_t>(duration * static_cast<float>(rate)) : period);
  for (size_t i = 0; i < result.size(); ++i) result[i] = static_cast<float>(gain * wet[delay + i % period]);
  return result;
}

}  // namespace jebena

#include "feat/simulation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <span>

namespace jebena {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

double Within(double least, double most, Random& random) { return std::lerp(least, most, random.Uniform()); }
// Each octave is as likely as another.
double WithinRatio(double least, double most, Random& random) {
  return least * std::pow(most / least, random.Uniform());
}

void Normalize(std::vector<float>& sound) {
  double sum = 0;
  for (const double sample : sound) sum += sample * sample;
  if (sum == 0) return;
  const auto gain = static_cast<float>(std::sqrt(static_cast<double>(sound.size()) / sum));
  for (float& sample : sound) sample *= gain;
}

// Adds a sine that fades by the factor `fade` in each sample, after an attack of `attack` samples.
void AddTone(double cycles_per_sample, double gain, double attack, double fade, std::span<float> sound) {
  const std::complex<double> turn = std::polar(fade, kTurn * cycles_per_sample);
  std::complex<double> point = gain;
  for (size_t i = 0; i < sound.size(); ++i, point *= turn) {
    const auto from_end = static_cast<double>(std::min(i + 1, sound.size() - i));
    sound[i] += static_cast<float>(point.imag() * std::min(1.0, from_end / attack));
  }
}

// Adds a burst of noise, as of a drum or a knock.
void AddHit(int rate, double gain, Random& random, std::span<float> sound) {
  const double length = WithinRatio(0.005, 0.08, random) * rate, memory = Within(0, 0.98, random);
  double value = 0;
  for (size_t i = 0; i < sound.size() && static_cast<double>(i) < 8 * length; ++i) {
    value = memory * value + std::sqrt(1 - memory * memory) * random.Gaussian();
    sound[i] += static_cast<float>(gain * value * std::exp(-static_cast<double>(i) / length));
  }
}

// Where the source's mirror images lie along one axis, from the microphone, and what the walls leave of each.
struct Image {
  double squared_distance, gain;
};
std::vector<Image> ImagesAlong(double length, double source, double microphone, double reflection,
                               double reach) {
  std::vector<Image> images;
  const int most = static_cast<int>(reach / length) + 1;
  for (int walls = -most; walls <= most; ++walls) {
    const double place = walls * length + (walls % 2 == 0 ? source : length - source) - microphone;
    images.push_back({place * place, std::pow(reflection, std::abs(walls))});
  }
  return images;
}

}  // namespace

// The image method (Allen and Berkley, 1979): an echo is the sound of the source's mirror image in the walls.
// Each reflection turns the sign, or the echoes would add up to a constant.
std::vector<float> SimulateRoom(int rate, Random random) {
  constexpr double kSpeedOfSound = 343, kSeconds = 0.4, kFromWalls = 0.4;
  const std::array<double, 3> size = {Within(3, 10, random), Within(3, 8, random), Within(2.4, 4, random)};
  const double reflection = -std::sqrt(1 - Within(0.2, 0.7, random)), reach = kSpeedOfSound * kSeconds;
  std::array<std::vector<Image>, 3> axes;
  double direct = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double microphone = Within(kFromWalls, size[axis] - kFromWalls, random);
    const double apart = WithinRatio(0.1, axis == 2 ? 0.5 : 1.5, random);
    const double source = microphone + (2 * microphone < size[axis] ? apart : -apart);
    axes[axis] = ImagesAlong(size[axis], source, microphone, reflection, reach);
    direct = std::hypot(direct, apart);
  }
  std::vector<float> response(static_cast<size_t>(kSeconds * rate));
  for (const Image& x : axes[0]) {
    for (const Image& y : axes[1]) {
      for (const Image& z : axes[2]) {
        const double distance = std::sqrt(x.squared_distance + y.squared_distance + z.squared_distance);
        const auto delay = static_cast<size_t>(std::lround((distance - direct) / kSpeedOfSound * rate));
        if (delay < response.size())
          response[delay] += static_cast<float>(x.gain * y.gain * z.gain * direct / distance);
      }
    }
  }
  // Echoes that arrive together must not pass for the direct sound.
  for (float& sample : response) sample = std::clamp(sample, -0.99F, 0.99F);
  response[0] = 1;
  return response;
}

// White noise passes through resonators at random frequencies, and their outputs are mixed.
std::vector<float> SimulateNoise(int rate, size_t samples, Random random) {
  std::vector<float> white(samples), noise(samples), band(samples);
  for (float& sample : white) sample = random.Gaussian();
  for (int count = random.Between(1, 4); count > 0; --count) {
    const double hertz = WithinRatio(30, 0.4 * rate, random), width = hertz * WithinRatio(0.3, 8, random);
    const std::complex<double> pole = std::polar(std::exp(-kTurn * width / 2 / rate), kTurn * hertz / rate);
    std::complex<double> state = 0;
    for (size_t i = 0; i < samples; ++i)
      band[i] = static_cast<float>((state = state * pole + double{white[i]}).real());
    Normalize(band);
    const auto gain = static_cast<float>(WithinRatio(0.1, 1, random));
    for (size_t i = 0; i < samples; ++i) noise[i] += gain * band[i];
  }
  if (random.Below(3) == 0) {
    const double cycles = WithinRatio(0.1, 3, random) / rate, depth = Within(0.2, 0.9, random);
    for (size_t i = 0; i < samples; ++i)
      noise[i] *= static_cast<float>(1 + depth * std::sin(kTurn * cycles * static_cast<double>(i)));
  }
  if (random.Below(3) == 0) {
    const double mains = random.Below(2) == 0 ? 50 : 60;
    for (int harmonic = 1; harmonic <= 8; ++harmonic)
      AddTone(harmonic * mains / rate, WithinRatio(0.05, 2, random) / harmonic, 1, 1, noise);
  }
  if (random.Below(3) == 0) {
    for (size_t at = 0; (at += static_cast<size_t>(WithinRatio(0.2, 3, random) * rate)) < samples;)
      AddHit(rate, WithinRatio(1, 15, random), random, std::span(noise).subspan(at));
  }
  Normalize(noise);
  return noise;
}

std::vector<float> SimulateMusic(int rate, size_t samples, Random random) {
  constexpr int kScale[] = {0, 2, 4, 5, 7, 9, 11}, kMostHarmonics = 12;
  std::vector<float> music(samples);
  const auto beat = static_cast<size_t>(Within(0.12, 0.4, random) * rate);
  const double key = WithinRatio(50, 100, random);
  for (int instruments = random.Between(1, 4); instruments > 0; --instruments) {
    std::array<double, kMostHarmonics> timbre;
    const double dullness = Within(0.3, 2.5, random), level = WithinRatio(0.3, 1, random);
    for (int n = 0; n < kMostHarmonics; ++n)
      timbre[n] = level * random.Uniform() * std::pow(n + 1, -dullness);
    const double attack = WithinRatio(0.003, 0.08, random) * rate;
    const double fade = std::exp(-1 / (WithinRatio(0.08, 4, random) * rate));
    const int lowest = random.Below(22), longest = random.Between(1, 6);
    for (size_t at = 0; at < samples;) {
      const size_t length = std::min(beat * random.Between(1, longest), samples - at);
      const int step = lowest + random.Below(10), semitones = 12 * (step / 7) + kScale[step % 7];
      const double cycles = key * std::exp2(semitones / 12.0) / rate;
      for (int n = 0; n < kMostHarmonics && (n + 1) * cycles < 0.5; ++n)
        AddTone((n + 1) * cycles, timbre[n], attack, fade, std::span(music).subspan(at, length));
      at += length;
    }
  }
  const double drums = random.Below(2) * WithinRatio(0.1, 1, random);
  for (size_t at = 0; drums > 0 && at < samples; at += beat * random.Between(1, 2))
    AddHit(rate, drums, random, std::span(music).subspan(at));
  Normalize(music);
  return music;
}

}  // namespace jebena

#include "feat/mel_features.h"

#include <cfloat>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace jebena {
namespace {

// Enough for an efficient product, while the spectra stay in the cache.
constexpr int kBlockFrames = 64;

double Mel(double frequency) { return 1127 * std::log1p(frequency / 700); }

// The sum of four uniform numbers, here the quarters of one random word, is Gaussian enough for dither and
// ten times as cheap.
void AddDither(std::span<float> signal, float deviation, const Random& random, int64_t first_sample) {
  constexpr int kMean = 2 * 0xffff;
  const float scale = deviation * std::numbers::sqrt3_v<float> / 0x10000;
  for (size_t t = 0; t < signal.size(); ++t) {
    const uint64_t bits = random.BitsAt(first_sample + t);
    const uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    signal[t] += scale * static_cast<float>(static_cast<int>(sum) - kMean);
  }
}

}  // namespace

Matrix MelFilters(const MelOptions& options, int fft_size) {
  const double nyquist = options.frames.sample_frequency / 2, low = options.low_frequency;
  const double high = options.high_frequency + (options.high_frequency > 0 ? 0 : nyquist);
  if (!(low >= 0 && low < high && high <= nyquist)) {
    Fail("--low-freq and --high-freq give {} to {} Hz, which is no band within 0 to {} Hz", low, high,
         nyquist);
  }
  if (options.bins < 3 || options.bins > fft_size) Fail("--num-mel-bins must be from 3 to {}", fft_size);
  const double spacing = (Mel(high) - Mel(low)) / (options.bins + 1);
  Matrix filters(options.bins, fft_size / 2);
  for (int bin = 0; bin < filters.rows(); ++bin) {
    const double centre = Mel(low) + (bin + 1) * spacing;
    for (int k = 0; k < filters.cols(); ++k) {
      const double distance = std::abs(Mel(nyquist * k / filters.cols()) - centre);
      filters(bin, k) = static_cast<float>(std::max(0.0, 1 - distance / spacing));
    }
    if (std::ranges::max(filters.Row(bin)) == 0) {
      Fail("mel bin {} falls between two frequencies of the FFT; lower --num-mel-bins", bin);
    }
  }
  return filters;
}

Matrix LifteredCosines(const MelOptions& options) {
  using std::numbers::pi;
  if (options.cepstra < 1 || options.cepstra > options.bins) {
    Fail("--num-ceps must be from 1 to --num-mel-bins, which is {}", options.bins);
  }
  Matrix cosines(options.cepstra, options.bins);
  for (int i = 0; i < cosines.rows(); ++i) {
    const double lift = options.lifter == 0 ? 1 : 1 + options.lifter / 2 * std::sin(pi * i / options.lifter);
    // HTK scales the first row like the others.
    const double norm = std::sqrt((i == 0 && !options.htk_order ? 1.0 : 2.0) / options.bins);
    for (int bin = 0; bin < options.bins; ++bin) {
      cosines(i, bin) = static_cast<float>(lift * norm * std::cos(pi * i * (bin + 0.5) / options.bins));
    }
  }
  return cosines;
}

void MelOptions::Register(Options& options) {
  frames.Register(options);
  options.Add("dither", &dither, "Deviation of the noise that is added, in steps of 16-bit audio");
  options.Add("num-mel-bins", &bins, "How many triangular filters");
  options.Add("low-freq", &low_frequency, "Where the first filter begins, in Hz");
  options.Add("high-freq", &high_frequency,
              "Where the last filter ends; 0 or less counts from half the rate");
  options.Add("energy-floor", &energy_floor, "The least energy that a frame is given");
  options.Add("htk-compat", &htk_order, "Put the energy or C0 last, as HTK does");
  if (kind == MelKind::kCepstra) {
    options.Add("use-energy", &use_energy, "Replace C0 by the log energy");
    options.Add("num-ceps", &cepstra, "How many coefficients, C0 among them");
    options.Add("cepstral-lifter", &lifter, "Strength of the boost of higher coefficients; 0 for none");
  } else {
    options.Add("use-energy", &use_energy, "Add a column with the log energy");
    options.Add("use-log-fbank", &use_log, "Take the logarithm of each filter's output");
    options.Add("use-power", &use_power, "Filter the power spectrum; otherwise the magnitudes");
  }
}

MelExtractor::MelExtractor(const MelOptions& options)
    : options_(options),
      analyser_(options.frames),
      filters_(MelFilters(options, analyser_.fft_size())),
      cosines_(options.kind == MelKind::kCepstra ? LifteredCosines(options) : Matrix()),
      power_(kBlockFrames, filters_.inputs()),
      bands_(kBlockFrames, filters_.outputs()),
      energies_(kBlockFrames) {}

int MelExtractor::dim() const {
  return options_.kind == MelKind::kCepstra ? options_.cepstra
                                            : options_.bins + (options_.use_energy ? 1 : 0);
}

Matrix MelExtractor::Compute(std::vector<float> signal, const std::string& utterance, int64_t first_sample) {
  if (options_.dither != 0)
    AddDither(signal, options_.dither, Random(0, "dither").For(utterance), first_sample);
  Matrix features(analyser_.FrameCount(static_cast<int>(signal.size())), dim());
  for (int first = 0; first < features.rows(); first += kBlockFrames) {
    ComputeBlock(signal, first, features.Rows(first, std::min(kBlockFrames, features.rows() - first)));
  }
  return features;
}

void MelExtractor::ComputeBlock(std::span<const float> signal, int first_frame, MatrixView features) {
  const int frames = features.rows();
  analyser_.Analyse(signal, first_frame, power_.Rows(0, frames), energies_);
  if (!options_.use_power) {
    for (float& value : power_.values().first(static_cast<size_t>(frames) * power_.cols())) {
      value = std::sqrt(value);
    }
  }
  const MatrixView bands = bands_.Rows(0, frames);
  filters_.Apply(power_.Rows(0, frames), bands);
  if (options_.use_log) {
    for (float& value : bands_.values().first(static_cast<size_t>(frames) * bands.cols())) {
      value = std::log(std::max(value, FLT_EPSILON));
    }
  }
  if (options_.kind == MelKind::kCepstra) {
    cosines_.Apply(bands, features);
  } else {
    features.Cols(dim() - options_.bins, options_.bins).CopyFrom(bands);
  }
  for (int t = 0; t < frames; ++t) PlaceEnergy(energies_[t], features.Row(t));
}

void MelExtractor::PlaceEnergy(float energy, std::span<float> feature) const {
  if (options_.use_energy) feature[0] = std::log(std::max({energy, options_.energy_floor, FLT_EPSILON}));
  const bool has_energy_column = options_.use_energy || options_.kind == MelKind::kCepstra;
  if (options_.htk_order && has_energy_column)
    std::rotate(feature.begin(), feature.begin() + 1, feature.end());
}

}  // namespace jebena

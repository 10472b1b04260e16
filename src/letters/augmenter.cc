#include "letters/augmenter.h"

#include <algorithm>
#include <filesystem>

#include "data/imports.h"
#include "image/warps.h"
#include "letters/effects.h"

namespace jebena {
namespace {

using Spec = AugmentationSpec;

// Zeroes a stretch of rows or columns that lies anywhere within the matrix.
void Mask(bool of_rows, int width, Random random, Matrix& values) {
  const int extent = of_rows ? values.rows() : values.cols();
  width = std::clamp(width, 0, extent);
  const int first = random.Between(0, extent - width);
  const MatrixView part = of_rows ? values.Rows(first, width) : values.Cols(first, width);
  for (int t = 0; t < part.rows(); ++t) std::ranges::fill(part.Row(t), 0);
}

std::vector<Clip> ReadNoises(const std::string& source) {
  const DataDir data =
      std::filesystem::is_directory(source) ? DataDir::Read(source) : ImportAudioOfCsv(source);
  return ClipsOf(data, source);
}

std::vector<float> LoadNoise(const FeatureSettings& settings, ClipReader& reader, const Clip& noise) {
  return InContext("--augment overlay", [&] {
    std::vector<float> signal = ToSignal(settings, reader.AudioOf(noise));
    if (signal.empty()) Fail("the noise {} has no samples", noise.place);
    return signal;
  });
}

}  // namespace

// What one step draws on one occasion. Each number has a stream of its own.
class Augmenter::Choices {
 public:
  Choices(const Augmenter& augmenter, const Step& step, const Occasion& occasion)
      : spec_(step.spec),
        occasion_(occasion),
        random_(occasion.random.For(&step - augmenter.steps_.data())) {}

  bool Happens() const { return Stream("happens").Uniform() < Value("p"); }
  double Value(const std::string& key, int repeat = 0) const {
    return spec_.values.at(key).Draw(Stream(key, repeat), occasion_.progress);
  }
  int Count(const std::string& key, int repeat = 0) const {
    return static_cast<int>(std::lround(Value(key, repeat)));
  }
  Random Stream(std::string_view purpose, int repeat = 0) const { return random_.For(purpose).For(repeat); }
  int least_frames() const { return occasion_.least_frames; }

 private:
  const Spec& spec_;
  const Occasion& occasion_;
  Random random_;
};

Augmenter::Augmenter(const std::string& specs, FeatureSettings settings) : settings_(std::move(settings)) {
  std::vector<Spec> parsed = ParseAugmentations(specs, settings_.is_image());
  std::ranges::stable_sort(parsed, {}, &Spec::domain);
  for (const Spec& spec : parsed) {
    steps_.push_back({spec, {}});
    if (spec.kind == Spec::kOverlay) {
      steps_.back().noises = InContext("--augment overlay", [&] { return ReadNoises(spec.source); });
    }
  }
}

void Augmenter::CheckNoises() const {
  ClipReader reader;
  for (const Step& step : steps_) {
    for (const Clip& noise : step.noises) LoadNoise(settings_, reader, noise);
  }
}

bool Augmenter::NeedsSignal(const Occasion& occasion) const {
  return std::ranges::any_of(steps_, [&](const Step& step) {
    return step.spec.domain != Spec::kFeatures && Choices(*this, step, occasion).Happens();
  });
}

Matrix Augmenter::OfSignal(std::vector<float> signal, const Occasion& occasion) const {
  const int samples = static_cast<int>(signal.size());
  const Matrix changed = Apply(Spec::kSignal, Matrix(samples, 1, std::move(signal)), occasion);
  const Matrix spectrogram = Apply(Spec::kSpectrogram, Spectrogram(settings_, changed.values()), occasion);
  return OfFeatures(FeaturesOfSpectrogram(settings_, spectrogram), occasion);
}

Matrix Augmenter::OfFeatures(Matrix features, const Occasion& occasion) const {
  return Apply(Spec::kFeatures, std::move(features), occasion);
}

Matrix Augmenter::Apply(Spec::Domain domain, Matrix values, const Occasion& occasion) const {
  for (const Step& step : steps_) {
    const Choices choices(*this, step, occasion);
    if (step.spec.domain == domain && !values.empty() && choices.Happens()) Change(step, choices, values);
  }
  return values;
}

void Augmenter::Change(const Step& step, const Choices& choices, Matrix& values) const {
  const bool is_signal = step.spec.domain == Spec::kSignal;
  const double rows_per_ms = is_signal ? settings_.sample_rate / 1000.0 : 1 / settings_.step_ms;
  const std::span<float> all = values.values();
  Random random = choices.Stream("values");
  switch (step.spec.kind) {
    case Spec::kOverlay:
      return Overlay(Noise(step, choices, all.size()), choices.Value("snr"), all);
    case Spec::kReverb:
      return Reverberate(choices.Value("delay") * rows_per_ms, choices.Value("decay"), all);
    case Spec::kResample:
      return LimitBand(settings_.sample_rate, choices.Count("rate"), all);
    case Spec::kVolume:
      return SetPeakLevel(choices.Value("dbfs"), all);
    case Spec::kPitch:
      values = ScaleFrequencies(values, choices.Value("pitch"));
      return;
    case Spec::kSlant:
      values = Slant(values, choices.Value("shear"));
      return;
    case Spec::kZoom:
      values = Zoom(values, choices.Value("factor"), choices.Value("shift"));
      return;
    case Spec::kContrast:
      return ChangeContrast(choices.Value("factor"), values);
    case Spec::kTempo:
    case Spec::kStretch:
      values = StretchRows(values, NewLength(step.spec, values.rows(), choices));
      return;
    case Spec::kFrequencyMask:
      for (int i = 0; i < choices.Count("n"); ++i)
        Mask(false, choices.Count("size", i), random.For(i), values);
      return;
    case Spec::kTimeMask:
      for (int i = 0; i < choices.Count("n"); ++i) {
        Mask(true, static_cast<int>(std::lround(choices.Value("size", i) * rows_per_ms)), random.For(i),
             values);
      }
      return;
    case Spec::kDropout: {
      const double rate = choices.Value("rate");
      for (float& x : all) x = random.Uniform() < rate ? 0 : x;
      return;
    }
    case Spec::kAdd: {
      // For a signal the unit is full scale.
      const auto deviation = static_cast<float>(choices.Value("stddev") * (is_signal ? 32768 : 1));
      for (float& x : all) x += deviation * random.Gaussian();
      return;
    }
    case Spec::kMultiply: {
      const auto deviation = static_cast<float>(choices.Value("stddev"));
      for (float& x : all) x *= 1 + deviation * random.Gaussian();
      return;
    }
  }
}

// Each layer starts anywhere in any noise, and goes on through others until it is long enough.
std::vector<float> Augmenter::Noise(const Step& step, const Choices& choices, size_t length) const {
  std::vector<float> sum(length);
  ClipReader reader;
  for (int layer = 0; layer < choices.Count("layers"); ++layer) {
    Random random = choices.Stream("layer", layer);
    for (size_t t = 0; t < length;) {
      const std::vector<float> noise =
          LoadNoise(settings_, reader, step.noises[random.Below(step.noises.size())]);
      for (size_t i = t == 0 ? random.Below(noise.size()) : 0; i < noise.size() && t < length; ++i)
        sum[t++] += noise[i];
    }
  }
  return sum;
}

int Augmenter::NewLength(const Spec& spec, int frames, const Choices& choices) const {
  if (spec.kind == Spec::kStretch)
    return std::max(static_cast<int>(std::lround(frames * choices.Value("factor"))), choices.least_frames());
  if (spec.kind != Spec::kTempo) return frames;
  const int wanted = static_cast<int>(std::lround(frames / choices.Value("factor")));
  const double most_seconds = choices.Value("max_time");
  if (most_seconds > 0 && wanted * 1e-3 * settings_.step_ms > most_seconds) return frames;
  return std::max(wanted, choices.least_frames());
}

int Augmenter::Frames(int frames, const Occasion& occasion) const {
  for (const Step& step : steps_) {
    const Choices choices(*this, step, occasion);
    if (choices.Happens()) frames = NewLength(step.spec, frames, choices);
  }
  return frames;
}

int Augmenter::MostFrames(int frames) const {
  for (const Step& step : steps_) {
    if (step.spec.kind != Spec::kTempo && step.spec.kind != Spec::kStretch) continue;
    const ValueRange& factor = step.spec.values.at("factor");
    const double most = step.spec.kind == Spec::kTempo ? frames / factor.Least() : frames * factor.Most();
    frames = std::max(frames, static_cast<int>(std::ceil(most)));
  }
  return frames;
}

}  // namespace jebena

#include "feat/audio.h"

#include <soxr.h>

#include <cmath>

#include "feat/containers.h"
#include "feat/sound_file.h"

namespace jebena {
namespace {

constexpr int64_t kMostSamples = INT32_MAX;

// `ratio` output samples for each one of the input.
Matrix Stretch(const Matrix& samples, double ratio, int quality) {
  const soxr_quality_spec_t filter = soxr_quality_spec(quality, 0);
  const double length = std::round(samples.cols() * ratio);
  if (length * samples.rows() > kMostSamples)
    Fail("the resampled recording would have more than 2^31 samples");
  Matrix result(samples.rows(), static_cast<int>(length));
  for (int channel = 0; channel < samples.rows() && !result.empty(); ++channel) {
    const soxr_error_t failure =
        soxr_oneshot(1, ratio, 1, samples.RowData(channel), samples.cols(), nullptr, result.RowData(channel),
                     result.cols(), nullptr, nullptr, &filter, nullptr);
    if (failure != nullptr) Fail("cannot resample: {}", failure);
  }
  return result;
}

// Times the number of samples.
double Covariance(std::span<const float> x, std::span<const float> y) {
  double sum_x = 0, sum_y = 0, products = 0;
  for (size_t t = 0; t < x.size(); ++t) sum_x += x[t], sum_y += y[t], products += double{x[t]} * y[t];
  return products - sum_x * sum_y / static_cast<double>(std::max<size_t>(x.size(), 1));
}

// The first channel keeps its sign, so that the blocks of a stream agree.
std::vector<float> Polarities(const Matrix& samples) {
  constexpr double kOpposite = -0.7;
  constexpr int kFewestSamples = 32;
  std::vector<double> variances;
  for (int c = 0; c < samples.rows(); ++c) variances.push_back(Covariance(samples.Row(c), samples.Row(c)));
  const auto loudest = static_cast<int>(std::ranges::max_element(variances) - variances.begin());
  std::vector<float> signs(samples.rows(), 1);
  for (int c = 0; c < samples.rows() && samples.cols() >= kFewestSamples; ++c) {
    const double bound = kOpposite * std::sqrt(variances[c] * variances[loudest]);
    if (c != loudest && bound < 0 && Covariance(samples.Row(c), samples.Row(loudest)) < bound) signs[c] = -1;
  }
  for (int c = samples.rows() - 1; c >= 0; --c) signs[c] *= signs[0];
  return signs;
}

}  // namespace

Audio DecodeAudio(std::string bytes) {
  SoundFile file(bytes);
  std::vector<float> values;
  while (file.AppendBlock(values)) {
    if (values.size() > kMostSamples) Fail("the recording has more than 2^31 samples; cut it into parts");
  }
  return FromInterleaved(file.rate(), file.channels(), values);
}

Audio FromInterleaved(int rate, int channels, std::span<const float> values) {
  Audio audio{rate, Matrix(channels, static_cast<int>(values.size() / channels))};
  for (int channel = 0; channel < channels; ++channel) {
    float* row = audio.samples.RowData(channel);
    for (size_t t = 0; t < audio.samples.cols(); ++t) row[t] = values[t * channels + channel];
  }
  return audio;
}

Audio SelectChannel(Audio audio, int channel) {
  const int channels = audio.samples.rows();
  if (channel < -1 || channel >= channels) {
    Fail("there is no channel {}: the audio has {}, counted from 0", channel, channels);
  }
  if (channels == 1) return audio;
  if (channel >= 0) return {audio.rate, Matrix(audio.samples.Rows(channel, 1))};
  Matrix mean(1, audio.samples.cols());
  const std::vector<float> signs = Polarities(audio.samples);
  for (int c = 0; c < channels; ++c) {
    const float divisor = signs[c] * static_cast<float>(channels);
    for (int t = 0; t < mean.cols(); ++t) mean(0, t) += audio.samples(c, t) / divisor;
  }
  return {audio.rate, std::move(mean)};
}

Audio Resample(const Audio& audio, int rate) {
  if (rate == audio.rate) return audio;
  return {rate, Stretch(audio.samples, static_cast<double>(rate) / audio.rate, SOXR_HQ)};
}

Audio ChangeSpeed(const Audio& audio, double factor) {
  if (!(factor >= 0.1 && factor <= 10)) Fail("a speed must be from 0.1 to 10, not {}", factor);
  if (factor == 1) return audio;
  return {audio.rate, Stretch(audio.samples, 1 / factor, SOXR_LQ)};
}

Audio Codec<Audio>::Read(Reader& in) {
  const bool inside_archive = in.source()->pubseekoff(0, std::ios_base::cur, std::ios_base::in) > 0;
  if (inside_archive) return DecodeAudio(ReadEmbeddedWav(in));
  std::string bytes;
  char block[1 << 14];
  while (const std::streamsize got = in.source()->sgetn(block, sizeof block)) bytes.append(block, got);
  return DecodeAudio(std::move(bytes));
}

void Codec<Audio>::Write(Writer& out, const Audio& value) {
  const int channels = value.samples.rows();
  std::vector<int16_t> codes(value.samples.values().size());
  for (int channel = 0; channel < channels; ++channel) {
    const float* row = value.samples.RowData(channel);
    for (size_t t = 0; t < value.samples.cols(); ++t) {
      codes[t * channels + channel] = To16Bits(row[t]);
    }
  }
  WriteWav(out, value.rate, channels, codes);
}

}  // namespace jebena

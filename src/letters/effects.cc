#include "letters/effects.h"

#include <cmath>

#include "feat/audio.h"

namespace jebena {
namespace {

constexpr float kFullScale = 32768;

double Amplitude(double decibels) { return std::pow(10, decibels / 20); }

float Peak(std::span<const float> signal) {
  float peak = 0;
  for (const float x : signal) peak = std::max(peak, std::abs(x));
  return peak;
}

double Energy(std::span<const float> signal) {
  double sum = 0;
  for (const double x : signal) sum += x * x;
  return sum;
}

void ScaleToPeak(double wanted, std::span<float> signal) {
  const float peak = Peak(signal);
  if (peak == 0) return;
  const auto gain = static_cast<float>(wanted / peak);
  for (float& x : signal) x *= gain;
}

}  // namespace

void SetPeakLevel(double dbfs, std::span<float> signal) {
  constexpr double kLevelOfFullScale = 3.0103;
  ScaleToPeak(kFullScale * Amplitude(dbfs - kLevelOfFullScale), signal);
  for (float& x : signal) x = std::clamp(x, -kFullScale, kFullScale);
}

void Overlay(std::span<const float> noise, double snr, std::span<float> signal) {
  JEBENA_CHECK(noise.size() == signal.size());
  const double noise_energy = Energy(noise);
  if (noise_energy == 0) return;
  const float peak = Peak(signal);
  const auto gain = static_cast<float>(std::sqrt(Energy(signal) / noise_energy) * Amplitude(-snr));
  for (size_t t = 0; t < signal.size(); ++t) signal[t] += gain * noise[t];
  ScaleToPeak(peak, signal);
}

void Reverberate(double delay, double decay, std::span<float> signal) {
  const float peak = Peak(signal);
  const auto feedback = static_cast<float>(Amplitude(-decay));
  const std::vector<float> dry(signal.begin(), signal.end());
  // Lags in the ratios of primes keep the echoes from coinciding.
  for (const int prime : {17, 19, 23, 29, 31}) {
    const size_t lag = std::max(1L, std::lround(delay * prime / 17));
    std::vector<float> echoes(dry.size());
    for (size_t t = lag; t < dry.size(); ++t) {
      echoes[t] = feedback * (dry[t - lag] + echoes[t - lag]);
      signal[t] += echoes[t];
    }
  }
  ScaleToPeak(peak, signal);
}

void LimitBand(int rate, int low_rate, std::span<float> signal) {
  if (low_rate >= rate) return;
  const Audio audio{rate, Matrix(MatrixView(signal.data(), 1, static_cast<int>(signal.size())))};
  const Matrix result = Resample(Resample(audio, low_rate), rate).samples;
  // Rounding may have changed the length by a few samples.
  for (int t = 0; t < signal.size(); ++t) signal[t] = t < result.cols() ? result(0, t) : 0;
}

Matrix StretchRows(const Matrix& values, int rows) {
  Matrix result(rows, values.cols());
  const int last = values.rows() - 1;
  for (int t = 0; t < rows; ++t) {
    const double place = static_cast<double>(t) * last / std::max(1, rows - 1);
    const int before = static_cast<int>(place);
    const auto share = static_cast<float>(place - before);
    const float *a = values.RowData(before), *b = values.RowData(std::min(before + 1, last));
    for (int k = 0; k < values.cols(); ++k) result(t, k) = a[k] + share * (b[k] - a[k]);
  }
  return result;
}

Matrix ScaleFrequencies(const Matrix& spectrogram, double factor) {
  Matrix result(spectrogram.rows(), spectrogram.cols());
  const int last = spectrogram.cols() - 1;
  for (int t = 0; t < result.rows(); ++t) {
    const float* row = spectrogram.RowData(t);
    for (int k = 0; k <= last; ++k) {
      // Above what a lowered spectrum reaches, its top is repeated: zeros would become outliers in the log.
      const double place = std::min<double>(k / factor, last);
      const int before = static_cast<int>(place);
      result(t, k) =
          row[before] + static_cast<float>(place - before) * (row[std::min(before + 1, last)] - row[before]);
    }
  }
  return result;
}

}  // namespace jebena

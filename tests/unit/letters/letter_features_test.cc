#include "letters/letter_features.h"

#include <complex>

#include "signals.h"
#include "support/support.h"

namespace jebena {
namespace {

using std::numbers::pi;

// The logs of 40 mel filters over the magnitudes of a plain 512-point Fourier sum.
std::vector<double> TwinLogMel(const std::vector<double>& frame, double low, double floor) {
  const auto mel = [](double hertz) { return 1127 * std::log(1 + hertz / 700); };
  const auto corner = [&](int i) { return mel(low) + (mel(8000) - mel(low)) * i / 41; };
  std::vector<double> bands(40);
  for (int k = 0; k <= 256; ++k) {
    std::complex<double> sum;
    for (int t = 0; t < frame.size(); ++t) sum += frame[t] * std::polar(1.0, -2 * pi * k * t / 512);
    const double place = mel(k * 16000.0 / 512);
    for (int b = 0; b < 40; ++b) {
      const double rising = (place - corner(b)) / (corner(b + 1) - corner(b));
      const double falling = (corner(b + 2) - place) / (corner(b + 2) - corner(b + 1));
      bands[b] += std::max(0.0, std::min(rising, falling)) * std::abs(sum);
    }
  }
  for (double& band : bands) band = std::log(std::max(band, floor));
  return bands;
}

// Noise and a tone, and then digital silence, which meets the floors.
std::vector<float> NoiseThenSilence() {
  std::vector<float> signal = Tone(440, 900);
  Random random(1, "noise");
  for (float& x : signal) x += 1000 * random.Gaussian();
  signal.resize(1500);
  return signal;
}

TEST(LetterFeatures, DeepSpeechsMatchTheirTwin) {
  const std::vector<float> signal = NoiseThenSilence();
  Matrix twin(4, 26);
  for (int row = 0; row < twin.rows(); ++row) {
    std::vector<double> frame(512);
    for (int t = 0; t < 512; ++t)
      frame[t] = signal[320 * row + t] / 32768.0 * (0.5 - 0.5 * std::cos(2 * pi * t / 512));
    const std::vector<double> bands = TwinLogMel(frame, 20, 1e-12);
    for (int i = 0; i < 26; ++i) {
      double sum = 0;
      for (int b = 0; b < 40; ++b) sum += bands[b] * std::cos(pi * i * (b + 0.5) / 40);
      twin(row, i) = static_cast<float>(std::sqrt(2.0 / 40) * sum);
    }
  }
  EXPECT_LT(MaxDifference(ComputeFeatures(FeatureSettings::Of("deepspeech"), AudioOfSignal(signal)), twin),
            2e-4);
}

TEST(LetterFeatures, Wav2lettersMatchTheirTwin) {
  const std::vector<float> signal = NoiseThenSilence();
  std::vector<double> values;
  for (int start = 0; start + 400 <= signal.size(); start += 160) {
    std::vector<double> frame(400);
    for (int t = 0; t < 400; ++t) {
      frame[t] = (signal[start + t] - 0.97 * signal[start + std::max(t - 1, 0)]) *
                 (0.54 - 0.46 * std::cos(2 * pi * t / 399));
    }
    for (const double band : TwinLogMel(frame, 0, 1)) values.push_back(band);
  }
  double mean = 0, variance = 0;
  for (const double x : values) mean += x / (7 * 40);
  for (const double x : values) variance += (x - mean) * (x - mean) / (7 * 40);
  for (double& x : values) x = (x - mean) / std::sqrt(variance);
  const Matrix features = ComputeFeatures(FeatureSettings::Of("wav2letter"), AudioOfSignal(signal));
  EXPECT_LT(MaxDifference(features, Matrix(DoubleMatrix(7, 40, values))), 2e-5);
}

TEST(LetterFeatures, OtherRatesAreResampled) {
  const FeatureSettings settings = FeatureSettings::Of("deepspeech");
  const Matrix wanted = Spectrogram(settings, Tone(1000, 4000));
  // A sine of amplitude A under a Hann window of N samples has the magnitude A N / 4.
  EXPECT_NEAR(wanted(5, 32), 8000.0 / 32768 * 512 / 4, 1e-3);
  for (const int rate : {8000, 44100}) {
    const Matrix got =
        Spectrogram(settings, ToSignal(settings, AudioOfSignal(Tone(1000, rate / 4, 8000, rate), rate)));
    ASSERT_EQ(got.rows(), settings.FrameCount(4000));
    EXPECT_LT(MaxDifference(got.Rows(2, 6), wanted.Rows(2, 6)), 0.1);
  }
}

TEST(LetterFeatures, SilenceAndScrapsAreHarmless) {
  FeatureSettings settings = FeatureSettings::Of("wav2letter");
  EXPECT_EQ(ComputeFeatures(settings, AudioOfSignal(std::vector<float>(560))), Matrix(2, 40));
  EXPECT_EQ(ComputeFeatures(settings, AudioOfSignal(Tone(440, 399))).rows(), 0);
  settings.normalize = "dimension";
  const Matrix two = ComputeFeatures(settings, AudioOfSignal(Tone(440, 560)));
  EXPECT_NEAR(two(0, 3) * two(1, 3), -1, 1e-3);
  ExpectSurvivesDamage(settings, 40);
}

}  // namespace
}  // namespace jebena

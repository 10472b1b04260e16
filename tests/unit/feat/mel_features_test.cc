#include <complex>
#include <numeric>

#include "feat/mel_features.h"
#include "support/support.h"

namespace jebena {
namespace {

std::vector<float> Noise(int samples) {
  Random random(1, "noise");
  std::vector<float> signal(samples);
  for (float& sample : signal) sample = 50 + 1000 * random.Gaussian();
  return signal;
}

// The default MFCCs of one frame, by the definitions, in double precision and with no FFT.
std::vector<double> PlainMfcc(std::span<const float> frame) {
  using std::numbers::pi;
  std::vector<double> x(frame.begin(), frame.end()), bands(23), cepstra(13);
  const double mean = std::accumulate(x.begin(), x.end(), 0.0) / 400;
  for (double& sample : x) sample -= mean;
  cepstra[0] = std::log(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  for (int t = 399; t >= 0; --t)
    x[t] = (x[t] - 0.97 * x[std::max(t - 1, 0)]) * std::pow(std::sin(pi * t / 399), 1.7);
  const auto mel = [](double frequency) { return std::log(700 + frequency); };
  for (int k = 0; k < 256; ++k) {
    std::complex<double> sum;
    for (int t = 0; t < 400; ++t) sum += x[t] * std::polar(1.0, -2 * pi * k * t / 512);
    const double place = 24 * (mel(k * 16000.0 / 512) - mel(20)) / (mel(8000) - mel(20));
    for (int b = 0; b < 23; ++b)
      bands[b] += std::norm(sum) * std::max(0.0, std::min(place - b, b + 2 - place));
  }
  for (int i = 1; i < 13; ++i) {
    for (int b = 0; b < 23; ++b) cepstra[i] += std::log(bands[b]) * std::cos(pi * i * (b + 0.5) / 23);
    cepstra[i] *= std::sqrt(2.0 / 23) * (1 + 11 * std::sin(pi * i / 22));
  }
  return cepstra;
}

TEST(MelExtractor, FollowsTheDefinitionsAcrossBlocks) {
  MelOptions options(MelKind::kCepstra);
  options.dither = 0;
  const std::vector<float> signal = Noise(16000);
  const Matrix features = MelExtractor(options).Compute(signal, "a");
  ASSERT_EQ(features.rows(), 98);
  for (const int t : {0, 63, 64, 97}) {
    EXPECT_THAT(features.Row(t), ::testing::Pointwise(::testing::FloatNear(1e-3F),
                                                      PlainMfcc(std::span(signal).subspan(160 * t, 400))));
  }
}

TEST(SpectrumAnalyser, IsTheFourierTransformAtAnySize) {
  const std::vector<float> signal = Noise(2000);
  for (const int size : {2, 4, 8, 30, 256}) {
    SpectrumAnalyser analyser({.sample_frequency = 1000,
                               .frame_length_ms = static_cast<float>(size),
                               .preemphasis = 0,
                               .window_type = "rectangular",
                               .remove_dc_offset = false,
                               .round_to_power_of_two = false});
    Matrix power(7, size / 2), alone(1, size / 2);
    analyser.Analyse(signal, 3, power, {});
    for (int frame = 0; frame < power.rows(); ++frame) {
      const float energy = analyser.Analyse(signal, 3 + frame, alone.Row(0));
      for (int k = 0; k < size / 2; ++k) {
        std::complex<double> sum;
        for (int t = 0; t < size; ++t)
          sum += std::polar(1.0, -2 * std::numbers::pi * k * t / size) * double{signal[10 * (3 + frame) + t]};
        ASSERT_NEAR(power(frame, k), std::norm(sum), 1e-5 * energy) << size << " " << frame << " " << k;
        ASSERT_EQ(power(frame, k), alone(0, k));
      }
    }
  }
}

TEST(MelExtractor, DitherHasItsDeviationAndFollowsTheUtterance) {
  MelOptions options(MelKind::kCepstra);
  options.dither = 3;
  MelExtractor extractor(options);
  const std::vector<float> silence(32000);
  const Matrix first = extractor.Compute(silence, "a");
  EXPECT_NE(extractor.Compute(silence, "b"), first);
  EXPECT_EQ(extractor.Compute(silence, "a"), first);
  double energy = 0;
  for (int t = 0; t < first.rows(); ++t) energy += std::exp(first(t, 0));
  EXPECT_NEAR(energy / first.rows() / 400, 9, 0.3);
}

TEST(MelExtractor, CountsFramesAtTheEdges) {
  MelOptions options(MelKind::kFilterBank);
  EXPECT_EQ(MelExtractor(options).Compute(Noise(399), "a").rows(), 0);
  EXPECT_EQ(MelExtractor(options).Compute(Noise(400), "a").rows(), 1);
  options.frames.snip_edges = false;
  EXPECT_EQ(MelExtractor(options).Compute(Noise(0), "a").rows(), 0);
  EXPECT_EQ(MelExtractor(options).Compute(Noise(80), "a").rows(), 1);
  EXPECT_EQ(MelExtractor(options).Compute(Noise(1600), "a").rows(), 10);
}

TEST(MelExtractor, RefusesImpossibleSettings) {
  const auto build = [](void (*change)(MelOptions&)) {
    MelOptions options(MelKind::kCepstra);
    change(options);
    return MelExtractor(options);
  };
  EXPECT_REFUSED(build([](MelOptions& o) { o.cepstra = 40; }), "--num-ceps");
  EXPECT_REFUSED(build([](MelOptions& o) { o.bins = 200; }), "lower --num-mel-bins");
  EXPECT_REFUSED(build([](MelOptions& o) { o.high_frequency = 9000; }), "--high-freq");
  EXPECT_REFUSED(build([](MelOptions& o) { o.frames.frame_shift_ms = 0; }), "--frame-shift");
  EXPECT_REFUSED(build([](MelOptions& o) { o.frames.window_type = "hann"; }), "--window-type");
}

}  // namespace
}  // namespace jebena

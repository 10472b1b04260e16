#include "letters/augmenter.h"

#include "signals.h"
#include "support/support.h"

namespace jebena {
namespace {

using Spec = AugmentationSpec;

Occasion OccasionNumber(int number, double progress = 0) { return {Random(number, "test"), progress, 1}; }

Matrix Augmented(const std::string& specs, Spec::Domain domain, Matrix values, int occasion = 0) {
  return Augmenter(specs, {}).Apply(domain, std::move(values), OccasionNumber(occasion));
}

std::vector<float> AugmentedSignal(const std::string& specs, const std::vector<float>& signal) {
  const Matrix result = Augmented(specs, Spec::kSignal, Matrix(static_cast<int>(signal.size()), 1, signal));
  return {result.values().begin(), result.values().end()};
}

double AmplitudeAt(double hertz, const std::vector<float>& signal) {
  double real = 0, imaginary = 0;
  for (int t = 0; t < signal.size(); ++t) {
    real += signal[t] * std::cos(2 * std::numbers::pi * hertz * t / 16000);
    imaginary += signal[t] * std::sin(2 * std::numbers::pi * hertz * t / 16000);
  }
  return 2 * std::hypot(real, imaginary) / static_cast<double>(signal.size());
}

Matrix Filled(int rows, int cols, float value) {
  return {rows, cols, std::vector<float>(static_cast<size_t>(rows) * cols, value)};
}
int LoudestBin(std::span<const float> row) {
  return static_cast<int>(std::ranges::max_element(row) - row.begin());
}

double DeviationFrom(float centre, const Matrix& values) {
  double squares = 0;
  for (const float x : values.values()) squares += (x - centre) * (x - centre);
  return std::sqrt(squares / static_cast<double>(values.values().size()));
}

// The centre of the ink, after a change to an image of 41 by 21 with one dot, at (10, 4).
std::pair<double, double> DotAfter(const std::string& specs, int occasion = 0) {
  Matrix image(41, 21);
  image(10, 4) = 1;
  const Augmenter augmenter(specs, FeatureSettings::Of("image"));
  image = augmenter.OfFeatures(image, OccasionNumber(occasion));
  EXPECT_EQ(image.rows(), augmenter.Frames(41, OccasionNumber(occasion)));
  EXPECT_LE(image.rows(), augmenter.MostFrames(41));
  double ink = 0, across = 0, down = 0;
  for (int x = 0; x < image.rows(); ++x) {
    for (int y = 0; y < image.cols(); ++y) {
      const double value = image(x, y);
      ink += value, across += x * value, down += y * value;
    }
  }
  return {across / ink, down / ink};
}

TEST(Augmentation, OfImagesMovesADotAsItSays) {
  const auto at = [](double x, double y) {
    return testing::Pair(testing::DoubleNear(x, 0.2), testing::DoubleNear(y, 0.2));
  };
  EXPECT_THAT(DotAfter("slant[shear=0.25]"), at(11.5, 4));
  EXPECT_THAT(DotAfter("stretch[factor=2]"), at(20.25, 4));
  EXPECT_THAT(DotAfter("zoom[factor=1.5,shift=0.1]"), at(10, 3.1));
  EXPECT_EQ(DotAfter("slant stretch", 1), DotAfter("slant stretch", 1));
  EXPECT_NE(DotAfter("slant stretch", 1), DotAfter("slant stretch", 2));
  const Augmenter contrast("contrast[factor=2]", FeatureSettings::Of("image"));
  EXPECT_EQ(contrast.OfFeatures(Matrix(2, 2, {0.375, 0.625, 0.125, 0.875}), OccasionNumber(0)),
            Matrix(2, 2, {0.25, 0.75, 0, 1}));
  EXPECT_REFUSED(DotAfter("reverb"), "not supported for images");
  EXPECT_REFUSED(Augmenter("slant", {}), "'slant' is not supported");
}

TEST(Augmentation, OverlayAddsNoiseAtItsRatio) {
  const ScratchFolder folder;
  WriteObject(folder / "hum.wav", AudioOfSignal(Tone(3000, 800, 20000, 8000), 8000));
  const std::string source = folder.Put("noise list.csv", "wav_filename\nhum.wav\n");
  const std::vector<float> mixed = AugmentedSignal("overlay[source=" + source + ",snr=20]", Tone(500, 8000));
  EXPECT_NEAR(AmplitudeAt(3000, mixed) / AmplitudeAt(500, mixed), 0.1, 0.002);
  EXPECT_NEAR(std::max(std::ranges::max(mixed), -std::ranges::min(mixed)), 8000, 0.1);
  folder.Put("hum.wav", "damaged");
  EXPECT_REFUSED(Augmenter("overlay[source=" + source + "]", {}).CheckNoises(), "hum.wav");
}

TEST(Augmentation, ReverbEchoesAClick) {
  std::vector<float> click(700);
  click[0] = 1000;
  const std::vector<float> heard = AugmentedSignal("reverb[delay=17,decay=20]", click);
  for (const int ms : {17, 19, 23, 29, 31}) click[16UL * ms] = 100;
  for (const int ms : {34, 38}) click[16UL * ms] = 10;
  EXPECT_THAT(heard, ::testing::Pointwise(::testing::FloatNear(1e-3), click));
}

TEST(Augmentation, VolumeSetsThePeak) {
  EXPECT_NEAR(std::ranges::max(AugmentedSignal("volume[dbfs=-16.9897]", Tone(500, 320))), 3276.8, 0.1);
  EXPECT_EQ(std::ranges::max(AugmentedSignal("volume[dbfs=10]", Tone(500, 320))), 32768);
}

TEST(Augmentation, ResampleRemovesTheHighBand) {
  EXPECT_NEAR(AmplitudeAt(1000, AugmentedSignal("resample[rate=8000]", Tone(1000, 4000))), 8000, 40);
  const std::vector<float> high = AugmentedSignal("resample[rate=8000]", Tone(6000, 4000));
  EXPECT_LT(AmplitudeAt(6000, high) + AmplitudeAt(2000, high), 10);
}

TEST(Augmentation, PitchMovesATone) {
  const Matrix plain = Spectrogram({}, Tone(1000, 2000));
  const Matrix raised = Augmented("pitch[pitch=1.25]", Spec::kSpectrogram, plain);
  EXPECT_EQ(raised.rows(), plain.rows());
  EXPECT_EQ(LoudestBin(plain.Row(2)), 32);
  EXPECT_EQ(LoudestBin(raised.Row(2)), 40);
}

TEST(Augmentation, TempoChangesTimeAndKeepsPitch) {
  std::vector<float> signal = Tone(1000, 6400);
  for (const float x : Tone(2000, 6592)) signal.push_back(x);
  const Matrix fast = Augmented("tempo[factor=2]", Spec::kSpectrogram, Spectrogram({}, signal));
  ASSERT_EQ(fast.rows(), 20);
  EXPECT_EQ(LoudestBin(fast.Row(8)), 32);
  EXPECT_EQ(LoudestBin(fast.Row(11)), 64);
  EXPECT_EQ(Augmenter("tempo[factor=2]", {}).Frames(40, {Random(0, ""), 0, 33}), 33);
  EXPECT_EQ(Augmenter("tempo[factor=0.5,max_time=1]", {}).Frames(40, OccasionNumber(0)), 40);
}

TEST(Augmentation, MasksZeroWholeStretches) {
  const Matrix bands = Augmented("frequency_mask[n=1,size=5]", Spec::kSpectrogram, Filled(3, 30, 1));
  const Matrix times =
      Augmented("time_mask[n=1,size=100,domain=features]", Spec::kFeatures, Filled(30, 3, 1));
  const std::vector<float> signal =
      AugmentedSignal("time_mask[n=1,size=2,domain=signal]", std::vector<float>(99, 1));
  const auto is_one_run = [](std::span<const float> values, int length) {
    const auto first = std::ranges::find(values, 0);
    return std::ranges::count(values, 0) == length && std::count(first, first + length, 0) == length;
  };
  EXPECT_TRUE(is_one_run(bands.Row(0), 5));
  EXPECT_TRUE(std::ranges::equal(bands.Row(0), bands.Row(2)));
  EXPECT_TRUE(is_one_run(times.values(), 5 * 3));
  EXPECT_TRUE(is_one_run(signal, 32));
  EXPECT_GT(std::ranges::count(
                Augmented("frequency_mask[n=4,size=5]", Spec::kSpectrogram, Filled(1, 200, 1)).values(), 0),
            10);
}

TEST(Augmentation, NoisesHaveTheirStatistics) {
  const Matrix twos = Filled(100, 40, 2);
  EXPECT_NEAR(std::ranges::count(Augmented("dropout[rate=0.25]", Spec::kSpectrogram, twos).values(), 0), 1000,
              90);
  EXPECT_NEAR(DeviationFrom(2, Augmented("add[stddev=0.5]", Spec::kFeatures, twos)), 0.5, 0.02);
  EXPECT_NEAR(DeviationFrom(2, Augmented("multiply[stddev=0.5]", Spec::kFeatures, twos)), 1, 0.04);
}

TEST(Augmentation, ChancesRangesAndRampsAreKept) {
  const Augmenter augmenter("tempo[p=0.25, factor=0.5:2~0.1]", {});
  int changed = 0, least = 9999, most = 0;
  for (int i = 0; i < 800; ++i) {
    const int frames = augmenter.Frames(1200, OccasionNumber(i));
    EXPECT_EQ(augmenter.NeedsSignal(OccasionNumber(i)), frames != 1200);
    if (frames == 1200) continue;
    ++changed;
    least = std::min(least, frames), most = std::max(most, frames);
    EXPECT_NEAR(augmenter.Frames(1200, OccasionNumber(i, 1)), 600, 32);
  }
  EXPECT_NEAR(changed, 200, 40);
  EXPECT_NEAR(least, 2020, 20);
  EXPECT_NEAR(most, 2960, 40);
  EXPECT_NEAR(augmenter.MostFrames(1200), 3000, 1);
}

TEST(Augmentation, MistakesAreRefusedByName) {
  EXPECT_REFUSED(ParseAugmentations("volume codec[bitrate=8000]"), "'codec' is not supported");
  EXPECT_REFUSED(ParseAugmentations("reverb[dealy=3]"), "no key 'dealy'");
  EXPECT_REFUSED(ParseAugmentations("tempo[factor=1~1]"), "factor=1~1 must stay within");
  EXPECT_REFUSED(ParseAugmentations("volume[domain=features]"), "must be signal");
  EXPECT_REFUSED(ParseAugmentations("volume[p=often]"), "often");
  EXPECT_REFUSED(ParseAugmentations("overlay"), "source=");
  EXPECT_REFUSED(ParseAugmentations("volume[p=1"), "not closed");

  const std::string good = "tempo[p=0.5,factor=1:1.2~0.1] time_mask[n=2,size=40~20,domain=features] add";
  Random random(1, "damage");
  int accepted = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string text = good;
    text[random.Below(text.size())] = "[]=,~: 09-"[random.Below(10)];
    try {
      const Augmenter augmenter(text, {});
      const Matrix features = augmenter.OfFeatures(Filled(9, 4, 1), OccasionNumber(trial));
      EXPECT_LE(augmenter.Frames(features.rows(), OccasionNumber(trial)), augmenter.MostFrames(9));
      ++accepted;
    } catch (const Error&) {
    }
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace jebena

#include <numeric>

#include "support/support.h"
#include "train/epochs/batches.h"
#include "train/epochs/run_state.h"

namespace jebena {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

std::vector<int> RandomLengths(Random& random, int count) {
  std::vector<int> frames(count);
  for (int& length : frames) length = random.Between(1, 500);
  return frames;
}

bool HoldsEachOnce(const std::vector<Members>& groups, size_t count) {
  Members all, expected(count);
  for (const Members& group : groups) all.insert(all.end(), group.begin(), group.end());
  std::sort(all.begin(), all.end());
  std::iota(expected.begin(), expected.end(), 0);
  return all == expected;
}

TEST(Batches, EveryEpochHoldsEveryUtteranceOnce) {
  Random random(1, "test");
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<int> frames = RandomLengths(random, random.Between(1, 90));
    const BatchOptions options{random.Between(1, 20), random.Between(1, 5), random.Below(2)};
    const auto batches = EpochBatches(frames, options, trial, random.Below(3));
    EXPECT_TRUE(HoldsEachOnce(batches, frames.size()));
    EXPECT_EQ(batches.size(), (frames.size() - 1) / options.batch_size + 1);
  }
}

TEST(Batches, OfImagesStayWithinTheirPixelsAndAreAsManyEachEpoch) {
  Random random(1, "pixels");
  std::vector<int> pixels(200);
  for (int& size : pixels) size = random.Between(10, 1200);
  const BatchOptions options{.batch_size = 10, .bucket_batches = 2, .sorted_epochs = 1, .batch_pixels = 1000};
  for (int epoch = 0; epoch < 4; ++epoch) {
    const auto batches = EpochBatches(pixels, options, 0, epoch);
    EXPECT_EQ(batches.size(), EpochBatches(pixels, options, 0, 0).size());
    std::set<int> seen;
    for (const Members& batch : batches) {
      for (const int member : batch) EXPECT_TRUE(batch.size() == 1 || pixels[member] * batch.size() <= 1000);
      seen.insert(batch.begin(), batch.end());
    }
    EXPECT_EQ(seen.size(), pixels.size());
    EXPECT_LT(batches.size(), 170);
  }
}

TEST(Rates, ByEpochHoldUntilTheNext) {
  RateOptions options{.learning_rate = 0.5, .rates_by_epoch = "4:0.1, 2:0.25"};
  for (const auto& [epoch, share] : {std::pair{0, 1.0}, {1, 0.5}, {2, 0.5}, {3, 0.2}, {90, 0.2}})
    EXPECT_DOUBLE_EQ(RateShare(options, epoch, 7, 100), share);
  for (const char* bad : {"3", "0:1", "2:-1", "2:x", "2:1,2:3"}) {
    options.rates_by_epoch = bad;
    EXPECT_REFUSED(RatesByEpoch(options), "--rates-by-epoch takes");
  }
}

TEST(Batches, HoldLikeLengthsInNewCompanyAndOrderEachEpoch) {
  std::vector<int> frames(400);
  std::iota(frames.begin(), frames.end(), 1);
  const BatchOptions options{.batch_size = 5, .bucket_batches = 4, .sorted_epochs = 1};
  EXPECT_THAT(EpochBatches(frames, options, 0, 0)[1], ElementsAre(5, 6, 7, 8, 9));
  const auto second = EpochBatches(frames, options, 0, 1), third = EpochBatches(frames, options, 0, 2);
  int repeated = 0, rises = 0;
  for (size_t i = 1; i < second.size(); ++i) {
    EXPECT_LT(std::ranges::max(second[i]) - std::ranges::min(second[i]), 20);
    repeated += static_cast<int>(std::ranges::count(third, second[i]));
    rises += second[i][0] > second[i - 1][0] ? 1 : 0;
  }
  EXPECT_EQ(repeated, 0);
  EXPECT_NEAR(rises, 40, 10);
}

TEST(Pieces, AreBoundedOrderedAndAboutEqual) {
  Random random(2, "test");
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<int> frames = RandomLengths(random, random.Between(1, 60));
    const int most = random.Between(1, 3000);
    const auto pieces = CutIntoPieces(frames, most);
    EXPECT_TRUE(HoldsEachOnce(pieces, frames.size()));
    for (const Members& piece : pieces) {
      int sum = 0;
      for (const int member : piece) sum += frames[member];
      EXPECT_TRUE(sum <= most || piece.size() == 1);
      EXPECT_TRUE(std::ranges::is_sorted(piece, [&](int a, int b) { return frames[a] > frames[b]; }));
    }
  }
  for (const Members& piece : CutIntoPieces(std::vector(300, 170), StepOptions::kUsualPieceFrames)) {
    EXPECT_THAT(piece.size(), ::testing::AnyOf(33, 34));
  }
}

std::vector<double> SharesOfRate(const RateOptions& options, int updates, int per_epoch) {
  std::vector<double> shares(updates);
  for (int u = 0; u < updates; ++u) shares[u] = RateShare(options, u / per_epoch, u, updates);
  return shares;
}

TEST(Rates, WarmUpAndDecay) {
  EXPECT_THAT(SharesOfRate({.warmup_updates = 4}, 5, 9), ElementsAre(0.25, 0.5, 0.75, 1, 1));
  EXPECT_THAT(SharesOfRate({.decay = "step", .decay_epochs = 2, .decay_factor = 0.5}, 9, 2),
              ElementsAre(1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.25));
  EXPECT_THAT(SharesOfRate({.decay = "step", .decay_updates = 2, .decay_factor = 0.5}, 5, 9),
              ElementsAre(1, 1, 0.5, 0.5, 0.25));
  EXPECT_THAT(
      SharesOfRate({.learning_rate = 2, .warmup_updates = 2, .decay = "cosine", .final_rate = 0.4}, 6, 9),
      ::testing::Pointwise(DoubleNear(1e-12), {0.5, 1.0, 1.0, 0.8, 0.4, 0.2}));
}

TEST(DevWatch, CutsTheRateOnPlateausAndThenStops) {
  const DevOptions options{
      .min_delta = 0.5, .early_stop_epochs = 4, .plateau_epochs = 2, .plateau_reduction = 0.1};
  DevWatch watch;
  std::string actions;
  // The small gains of epochs 2 and 3 add up to one that counts.
  for (const double loss : {10.0, 9.7, 9.4, 9.3, 9.6, 9.5, 9.5}) {
    watch.Note({static_cast<int>(actions.size()), loss, 0}, options);
    actions += watch.EndEpoch(1, options) ? 'P' : watch.ShouldStop(options) ? 'S' : '.';
  }
  EXPECT_EQ(actions, "....P.S");
  EXPECT_EQ(watch.best.updates, 3);
  EXPECT_EQ(watch.rate_share, 0.1);
}

TEST(DevWatch, ChoosesByLossOrByErrorsAndNeverANonFiniteModel) {
  for (const std::string by : {"loss", "ter"}) {
    DevWatch watch;
    for (const DevWatch::Result result : {DevWatch::Result{1, 5, 30}, {2, 7, 20}, {3, 6, 20}, {4, NAN, 0}}) {
      watch.Note(result, {.best_by = by});
    }
    EXPECT_EQ(watch.best.updates, by == "loss" ? 1 : 3);
    EXPECT_TRUE(watch.Note({5, 9, 90}, {.best_by = "last"}));
  }
}

TEST(DevWatch, WarnsOnlyWhileTheTrainingLossFalls) {
  DevWatch watch;
  std::string warnings;
  for (const auto& [dev, training] :
       {std::pair{9, 9}, {8, 8}, {9, 9}, {9, 7}, {10, 6}, {11, 5}, {12, 4}, {12, 4}, {12, 4}, {7, 3}}) {
    watch.Note({0, static_cast<double>(dev), 0}, {});
    watch.EndEpoch(training, {});
    warnings += watch.ShouldWarnOfOverfitting() ? 'W' : '.';
  }
  EXPECT_EQ(warnings, ".....W..W.");
}

TEST(ReportLine, HasWav2lettersFieldsAndCountsAllTheTime) {
  const Tally tally{.batches = 2,
                    .utterances = 8,
                    .audio_seconds = 72,
                    .frames = 7200,
                    .labels = 800,
                    .longest_target = 277,
                    .loss = 360,
                    .tokens = 200,
                    .token_errors = 50,
                    .waiting = 0.002,
                    .forward = 0.4,
                    .criterion = 0.06,
                    .backward = 1.4,
                    .updating = 0.05,
                    .validating = 6,
                    .saving = 1};
  const ReportLine line{1, 2, 50, {0.1, 0}, tally, 9, 3723, 61, {{"dev-clean", 99}, {"other", NAN}}};
  EXPECT_EQ(line.ToString(),
            "epoch: 1 | lr: 0.100000 | lrcriterion: 0.000000 | runtime: 01:02:03 | bch(ms): 4500.00 | "
            "smp(ms): 1.00 | fwd(ms): 230.00 | crit-fwd(ms): 30.00 | bwd(ms): 700.00 | optim(ms): 25.00 | "
            "loss: 45.00000 | train-TER: 25.00 | dev-clean-TER: 99.00 | other-TER: - | avg-isz: 900 | "
            "avg-tsz: 100 | max-tsz: 277 | hrs: 0.02 | thrpt(sec/sec): 8.00 | valid(ms): 3000.00 | "
            "save(ms): 500.00 | updates: 2/50 | left: 00:01:01");
}

TEST(RunState, ComesBackAndSurvivesDamage) {
  RunState state;
  state.settings = {{{"the alphabet", "a b c"}}, {{"--augment", ""}, {"--epochs", "3"}}};
  state.updates = 7;
  state.dev.Note({7, 1.5, 20}, {});
  state.dev_errors = {20, 30};
  const auto copy = Decoded<RunState>(Encoded(state, true), true);
  EXPECT_EQ(copy.settings, state.settings);
  EXPECT_EQ(copy.dev.best.loss, 1.5);
  EXPECT_EQ(Encoded(copy, true), Encoded(state, true));
  ExpectSurvivesDamage(state);
}

}  // namespace
}  // namespace jebena

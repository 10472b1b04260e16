#include "train/epochs/utterance_feeder.h"

#include <numeric>

#include "device/device.h"
#include "model/xconfig.h"
#include "support/support.h"

namespace jebena {
namespace {

class UtteranceFeederTest : public ::testing::Test {
 protected:
  UtteranceFeederTest() {
    Random random(3, "test");
    for (size_t i = 0; i < utterances_.size(); ++i) {
      utterances_[i].id = fmt::format("u{}", i);
      for (size_t n = 0; n <= i; ++n) utterances_[i].target.push_back(static_cast<int>((n + i) % 3));
      batch_.utterances.push_back(&utterances_[i]);
      batch_.features.push_back(GaussianMatrix(random.Between(12, 30), FeatureSettings().dim(), random));
    }
  }

  LetterModel NewModel(const std::string& criterion, const std::string& layer_options = "") const {
    LetterModel model;
    AlphabetOptions options;
    options.criterion = criterion;
    options.repetitions = criterion == "asg" ? 1 : 0;
    model.alphabet = Alphabet({{"a"}, {"b"}, {"c"}}, options);
    const std::string xconfig = fmt::format(
        "input name=input dim=26\nconv-layer name=conv dim=8 kernel=3 stride=2 activation=tanh {}\n"
        "lstm-layer name=lstm dim=6\ndense-layer name=labels dim=4\noutput name=output\n",
        layer_options);
    model.network.AddConfigText(ExpandXconfig(scratch_.Put("xconfig", xconfig)).final_config, 1);
    if (criterion == "asg") model.transitions = Matrix(4, 4);
    return model;
  }

  static std::vector<double> Flat(const LetterModel& model) {
    std::vector<double> all(model.transitions.values().begin(), model.transitions.values().end());
    for (const Parameter* p : model.network.Shapes().parameters)
      all.insert(all.end(), p->values.values().begin(), p->values.values().end());
    return all;
  }

  // What one update of plain SGD adds to the parameters.
  std::vector<double> Move(const LetterModel& model, StepOptions options, Rates rates = {1, 1},
                           int update = 0) {
    options.optimizer.name = "sgd";
    UtteranceFeeder trainer(*device_, model, options, 0);
    trainer.Train(batch_, update, rates, [] {});
    std::vector<double> move = Flat(*trainer.Model());
    std::ranges::transform(move, Flat(model), move.begin(), std::minus());
    return move;
  }

  static double SquaredLength(const std::vector<double>& x) {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  }

  static StepOptions With(void (*change)(StepOptions&)) {
    StepOptions options;
    change(options);
    return options;
  }

  ScratchFolder scratch_;
  std::unique_ptr<Device> device_ = OpenDevice({"no", 1});
  std::vector<Utterance> utterances_{5};
  Batch batch_;
};

// A small step of SGD lowers the loss by rate |gradient|^2, if the gradient is that of the reported loss.
TEST_F(UtteranceFeederTest, FollowsTheGradientOfTheMeanWeightedLoss) {
  constexpr double kRate = 1e-4;
  for (const char* criterion : {"ctc", "asg"}) {
    for (const char* onorm : {"none", "target", "input"}) {
      StepOptions options;
      options.optimizer.name = "sgd";
      options.onorm = onorm;
      options.sqnorm = options.onorm == "input";
      const LetterModel model = NewModel(criterion);
      UtteranceFeeder trainer(*device_, model, options, 0);
      const double before = trainer.Train(batch_, 0, {kRate, kRate}, [] {}).MeanLoss();
      const double fall = before - trainer.Evaluate(batch_).MeanLoss();
      EXPECT_NEAR(fall / (kRate * SquaredLength(Move(model, options))), 1, 0.02) << criterion << " " << onorm;
    }
  }
}

TEST_F(UtteranceFeederTest, DividesEachLossAsAsked) {
  const Batch last{{&utterances_[4]}, {batch_.features[4]}};
  const auto loss = [&](const char* onorm, bool sqnorm) {
    StepOptions options;
    options.onorm = onorm;
    options.sqnorm = sqnorm;
    return UtteranceFeeder(*device_, NewModel("ctc"), options, 0).Evaluate(last).MeanLoss();
  };
  const int output_frames = (last.features[0].rows() + 1) / 2;
  EXPECT_NEAR(loss("none", false) / loss("target", false), 5, 1e-5);
  EXPECT_NEAR(loss("none", false) / loss("target", true), std::sqrt(5), 1e-5);
  EXPECT_NEAR(loss("none", false) / loss("input", false), output_frames, 1e-5);
}

TEST_F(UtteranceFeederTest, PiecesAddUpToTheBatchAndBatchNormForbidsThem) {
  const StepOptions in_pieces = With([](StepOptions& o) { o.piece_frames = 40; });
  const LetterModel plain = NewModel("asg"), normed = NewModel("asg", "batch-norm=true");
  EXPECT_NE(Move(plain, in_pieces), Move(plain, {}));
  EXPECT_THAT(Move(plain, in_pieces), ::testing::Pointwise(::testing::DoubleNear(1e-5), Move(plain, {})));
  EXPECT_EQ(Move(normed, in_pieces), Move(normed, {}));
}

TEST_F(UtteranceFeederTest, AnEncodersPiecesAreOfSecondsUnlessTheUserChooses) {
  LetterModel model = NewModel("ctc");
  EXPECT_EQ(StepOptions().PieceSize(*device_, model), 6000);
  model.features = FeatureSettings::OfWaveform(16000, true);
  EXPECT_EQ(StepOptions().PieceSize(*device_, model), 25 * 16000);
  EXPECT_EQ(With([](StepOptions& o) { o.piece_frames = 40; }).PieceSize(*device_, model), 40);
}

TEST_F(UtteranceFeederTest, ClipsTheNetworkAndTheTransitionsTogether) {
  const LetterModel model = NewModel("asg");
  std::vector<double> expected = Move(model, {});
  const double norm = std::sqrt(SquaredLength(expected));
  ASSERT_GT(norm, 1);
  EXPECT_EQ(Move(model, With([](StepOptions& o) { o.max_grad_norm = 1e6; })), expected);
  for (double& value : expected) value *= 0.5 / norm;
  EXPECT_THAT(Move(model, With([](StepOptions& o) { o.max_grad_norm = 0.5; })),
              ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
}

TEST_F(UtteranceFeederTest, TransitionsHaveTheirOwnRateAndLinsegEnds) {
  const LetterModel model = NewModel("asg");
  std::vector<double> expected = Move(model, {});
  const StepOptions linseg = With([](StepOptions& o) { o.linseg_updates = 2; });
  EXPECT_NE(Move(model, linseg, {1, 1}, 1), expected);
  EXPECT_EQ(Move(model, linseg, {1, 1}, 2), expected);
  for (size_t i = 0; i < model.transitions.values().size(); ++i) expected[i] /= 4;
  EXPECT_EQ(Move(model, {}, {1, 0.25}), expected);
}

TEST_F(UtteranceFeederTest, SkipsWhatIsNotFiniteWithoutATraceAndThenGivesUp) {
  Batch bad = batch_;
  bad.features[3](2, 1) = NAN;
  UtteranceFeeder clean(*device_, NewModel("asg"), {}, 0), trainer(*device_, NewModel("asg"), {}, 0);
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(trainer.Train(bad, i, {0.1, 0.1}, [] {}).skipped_utterances, 5);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::HasSubstr("the features of 'u3' are not finite"));
  for (UtteranceFeeder* each : {&clean, &trainer}) each->Train(batch_, 4, {0.1, 0.1}, [] {});
  EXPECT_EQ(Flat(*trainer.Model()), Flat(*clean.Model()));
  for (int i = 0; i < 4; ++i) trainer.Train(bad, i, {0.1, 0.1}, [] {});
  EXPECT_REFUSED(trainer.Train(bad, 4, {0.1, 0.1}, [] {}), "5 batches in a row were not finite");
}

TEST_F(UtteranceFeederTest, GivesOutNoModelThatIsNotFinite) {
  UtteranceFeeder trainer(*device_, NewModel("ctc"), {}, 0);
  trainer.Train(batch_, 0, {1e38, 0}, [] {});
  EXPECT_REFUSED(trainer.Model(), "no longer finite");
}

}  // namespace
}  // namespace jebena

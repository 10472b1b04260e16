// Any network with any criterion and any optimiser.
#include "train/trainer.h"

#include "base/text.h"
#include "criteria/labels.h"
#include "device/cpu/cpu_device.h"
#include "model/xconfig.h"
#include "support/toy_chain.h"
#include "train/chain/examples.h"

namespace jebena {
namespace {

const std::map<std::string, std::string> kBodies = {
    {"Tdnnf",
     "tdnnf-layer name=a dim=16 bottleneck-dim=8\ntdnnf-layer name=b dim=16 bottleneck-dim=8 time-stride=3"},
    {"Lstm", "lstm-layer name=a dim=16"},
    {"Conformer", "conv-layer name=a dim=16 kernel=3 stride=3\nconformer-layer name=b"}};

using Combination = std::tuple<const char*, const char*, const char*>;

class AnyTraining : public testing::TestWithParam<Combination> {
 protected:
  AnyTraining() {
    const auto [body, criterion, optimizer] = GetParam();
    const std::string xconfig = fmt::format(
        "input name=input dim=6\ndense-layer name=frozen dim=16 learning-rate-factor=0\n{}\n"
        "output-layer name=output dim={} include-log-softmax=false",
        kBodies.at(body), kToyPdfs + (is_ctc() ? 1 : 0));
    network_.AddConfigText(ExpandXconfig("toy", Split(xconfig, "\n")).final_config, 1);
    criterion_ = is_ctc() ? MakeCtc(device_)
                          : std::make_unique<Lfmmi>(device_, ToyDenominator(), kToyPdfs,
                                                    ChainOptions{.leaky_hmm_coefficient = 0.1F});
    trainer_.emplace(device_, network_, *criterion_,
                     TrainerOptions{.optimizer = {.name = optimizer, .weight_decay = 1e-3F}});
  }

  static bool is_ctc() { return std::get<1>(GetParam()) == std::string("ctc"); }

  // Chunks for LF-MMI. For CTC the same features are whole sequences, and the numerator's first path is the
  // target.
  double Loss(Mode mode, Random random) {
    constexpr int kSequences = 8, kFrames = 12;
    const ChainExample example = ToyMinibatch(kSequences, kFrames, random);
    const Supervision& supervision = example.outputs[0].supervision;
    if (!is_ctc()) {
      Computation& computation = trainer_->Prepare(
          RequestFor(ReachOf(trainer_->engine().graph()), example, mode), GraphTargets{&supervision});
      SetInputs(InputsFor(computation.plan(), example), computation);
      return -trainer_->Run(computation, random).log_probability;
    }
    const Matrix features = example.inputs[0].features.ToMatrix();
    const int length = features.rows() / kSequences;
    LabelTargets targets{std::vector<Labels>(kSequences), std::vector(kSequences, 1.0F)};
    std::vector<ConstMatrixView> sequences;
    for (int n = 0; n < kSequences; ++n) {
      sequences.push_back(features.Rows(n * length, length));
      Labels& labels = targets.labels[n];
      for (int frame = 0; frame < kFrames; ++frame)
        labels.push_back(supervision.fst.states[n * kFrames + frame].arcs[0].input - 1);
      labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    }
    Computation& computation =
        trainer_->Prepare(WholeSequences(mode, std::vector(kSequences, length)), targets);
    computation.SetSequences(0, sequences);
    return -trainer_->Run(computation, random).log_probability;
  }

  CpuDevice device_{1};
  Network network_;
  std::unique_ptr<Criterion> criterion_;
  std::optional<Trainer> trainer_;
};

TEST_P(AnyTraining, LowersTheLossAndLeavesAFrozenLayerAlone) {
  const Random held_out(1, "held out");
  const double before = Loss(Mode::kBatchStatistics, held_out);
  for (int step = 0; step < 200; ++step) {
    Loss(Mode::kTraining, Random(step, "toy"));
    ASSERT_TRUE(
        trainer_->Step({.rate = std::get<2>(GetParam()) == std::string("adam") ? 0.01F : 0.03F}).is_finite);
  }
  EXPECT_LT(Loss(Mode::kBatchStatistics, held_out), 0.6 * before) << before;
  const Network& trained = trainer_->Export();
  for (size_t i = 0; i < trained.components.size(); ++i) {
    for (size_t k = 0; k < trained.components[i].parameters.size(); ++k)
      EXPECT_EQ(trained.components[i].parameters[k].values == network_.components[i].parameters[k].values,
                i == 0)
          << trained.components[i].name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, AnyTraining,
                         testing::Combine(testing::Values("Tdnnf", "Lstm", "Conformer"),
                                          testing::Values("lfmmi", "ctc"),
                                          testing::Values("adam", "natural-gradient")),
                         [](const auto& info) {
                           return fmt::format("{}_{}_{:.7}", std::get<0>(info.param), std::get<1>(info.param),
                                              std::get<2>(info.param));
                         });

}  // namespace
}  // namespace jebena

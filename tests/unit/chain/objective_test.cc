#include "chain/network_runner.h"
#include "compute/cpu/cpu_device.h"
#include "nnet/model.h"
#include "support/toy_chain.h"
#include "table/table.h"
#include "unit/chain/paths.h"
#include "wfst/fst_io.h"

namespace jebena {
namespace {

// Three sequences of seven frames.
void ExpectGradientsMatchFiniteDifferences(Supervision supervision) {
  CpuDevice device(2);
  Random random(1, "objective");
  supervision.weight = 0.5;
  ChainObjective objective(device, ToyDenominator(), kToyPdfs,
                           {.l2_regularize = 0.1F, .leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.25F});
  objective.Load(supervision, {});
  Matrix scores = GaussianMatrix(21, kToyPdfs, random), xent = GaussianMatrix(21, kToyPdfs, random);
  Matrix gradient = scores, xent_gradient = scores;
  EXPECT_EQ(objective.Evaluate({scores, gradient}, {xent, xent_gradient}).frames, 10.5);

  const auto slope = [&](float& x, const auto& measure) {
    constexpr float kStep = 1.0F / 32;
    const float saved = x;
    x = saved + kStep;
    const double above = measure(objective.Evaluate({scores, {}}, {xent, {}}));
    x = saved - kStep;
    const double below = measure(objective.Evaluate({scores, {}}, {xent, {}}));
    x = saved;
    return (above - below) / (2 * kStep);
  };
  for (int r = 0; r < scores.rows(); ++r) {
    for (int c = 0; c < kToyPdfs; ++c) {
      ASSERT_NEAR(gradient(r, c),
                  slope(scores(r, c), [](const ChainScore& s) { return s.log_probability + s.l2_term; }),
                  1e-4);
      ASSERT_NEAR(xent_gradient(r, c),
                  slope(xent(r, c), [](const ChainScore& s) { return 0.25 * s.cross_entropy; }), 1e-4);
    }
  }

  std::vector<float> weights(21, 1);
  weights[4] = 0.5;
  objective.Load(supervision, weights);
  Matrix weighted = gradient, xent_weighted = gradient;
  objective.Evaluate({scores, weighted}, {xent, xent_weighted});
  for (Matrix* matrix : {&gradient, &xent_gradient})
    device.Add(0.5, matrix->Rows(4, 1), 0, matrix->Rows(4, 1));
  EXPECT_TRUE(weighted == gradient && xent_weighted == xent_gradient);
}

// Graphs with loops, branches and several ends; the last starts at state 1.
Supervision LoopingSupervision() {
  Supervision supervision = {1, 3, 7, kToyPdfs, {}, {}, {}};
  Random random(1, "loops");
  for (const int states : {3, 7, 5}) {
    Fst& graph = supervision.e2e_fsts.emplace_back();
    graph.start = states == 5;
    graph.states.resize(states);
    for (int s = 0; s < states; ++s) {
      for (int next = s; next < std::min(s + 3, states); ++next) {
        const int label = random.Between(1, kToyPdfs);
        graph.AddArc(s, {label, label, random.Gaussian(), next});
      }
      if (s + 2 >= states) graph.states[s].final_cost = random.Gaussian();
    }
  }
  return supervision;
}

TEST(ChainObjective, GradientsMatchFiniteDifferences) {
  ExpectGradientsMatchFiniteDifferences(ToyMinibatch(3, 7, Random(1, "objective")).outputs[0].supervision);
  ExpectGradientsMatchFiniteDifferences(LoopingSupervision());
}

TEST(ChainObjective, SumsAllPathsOfTheRightLengthThroughLoops) {
  Supervision supervision = LoopingSupervision();
  Random random(1, "scores");
  const Matrix scores = GaussianMatrix(21, kToyPdfs, random);
  double expected = 0, found = 0;
  for (int n = 0; n < 3; ++n) {
    double sum = 0;
    for (const auto& [labels, costs] : AllPaths(supervision.e2e_fsts[n], 7)) {
      if (labels.size() != 7) continue;
      double score = 0;
      for (int t = 0; t < 7; ++t) score += scores(3 * t + n, labels[t] - 1);
      sum += ProbabilityOf(costs) * std::exp(score);
    }
    expected += std::log(sum);
  }
  const Trellis trellis = MakeTrellis(supervision);
  std::vector<float> posteriors(trellis.arcs.size());
  CpuDevice(1).ForwardBackward(trellis, scores, posteriors, &found);
  EXPECT_NEAR(found, expected, 1e-5);

  supervision.frames_per_sequence = 2;
  EXPECT_REFUSED(MakeTrellis(supervision), "sequence 1 has no path of 2 frames");
}

TEST(ChainObjective, RefusesPartsOfAnotherTree) {
  CpuDevice device(1);
  EXPECT_REFUSED(ChainObjective(device, ToyDenominator(), 3, {}), "different trees");
  ChainObjective objective(device, ToyDenominator(), 5, {});
  EXPECT_REFUSED(objective.Load(ToyMinibatch(1, 3, Random(1, "")).outputs[0].supervision, {}),
                 "different trees");
}

TEST(ChainObjective, AgreesWithKaldi) {
  SKIP_WITHOUT_SHARED();
  CpuDevice device(2);
  Engine engine(device, ReadNetwork(Fixture("chain/final.mdl")));
  ChainRunner runner(engine, ReadFst(Fixture("chain/den.fst")),
                     {.leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F});
  const ChainExample minibatch =
      (*SequentialReader<ChainExample>("ark:" + Fixture("egs/merged.ark")).begin()).value;
  // The figures of compute_prob.txt and step1.txt.
  for (const auto& [mode, chain, xent] :
       {std::tuple{Mode::kInference, -0.0394339, -0.75613}, {Mode::kTraining, -0.0396806, -0.771413}}) {
    const ChainScore score = runner.Evaluate(runner.Load(minibatch, mode));
    EXPECT_EQ(score.frames, 1360);
    EXPECT_NEAR(score.log_probability / score.frames, chain, 1e-5);
    EXPECT_NEAR(score.cross_entropy / score.frames, xent, 1e-5);
  }
}

}  // namespace
}  // namespace jebena

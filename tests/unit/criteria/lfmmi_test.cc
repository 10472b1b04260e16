#include "criteria/lfmmi.h"
#include "device/cpu/cpu_device.h"
#include "support/toy_chain.h"
#include "unit/chain/paths.h"

namespace jebena {
namespace {

// Three sequences of seven frames.
void ExpectGradientsMatchFiniteDifferences(Supervision supervision) {
  CpuDevice device(2);
  Random random(1, "objective");
  supervision.weight = 0.5;
  Lfmmi objective(device, ToyDenominator(), kToyPdfs,
                  {.l2_regularize = 0.1F, .leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.25F});
  objective.Load(GraphTargets{&supervision});
  Matrix scores = GaussianMatrix(21, kToyPdfs, random), xent = GaussianMatrix(21, kToyPdfs, random);
  Matrix gradient = scores, xent_gradient = scores;
  const auto evaluate = [&](MatrixView of_chain, MatrixView of_xent) {
    const Criterion::Output outputs[] = {{nullptr, scores, of_chain}, {nullptr, xent, of_xent}};
    objective.Start(outputs);
    return objective.Finish();
  };
  EXPECT_EQ(evaluate(gradient, xent_gradient).frames, 10.5);

  const auto slope = [&](float& x, const auto& measure) {
    constexpr float kStep = 1.0F / 32;
    const float saved = x;
    x = saved + kStep;
    const double above = measure(evaluate({}, {}));
    x = saved - kStep;
    const double below = measure(evaluate({}, {}));
    x = saved;
    return (above - below) / (2 * kStep);
  };
  for (int r = 0; r < scores.rows(); ++r) {
    for (int c = 0; c < kToyPdfs; ++c) {
      ASSERT_NEAR(-gradient(r, c),
                  slope(scores(r, c), [](const Score& s) { return s.log_probability + s.l2_term; }), 1e-4);
      ASSERT_NEAR(-xent_gradient(r, c),
                  slope(xent(r, c), [](const Score& s) { return 0.25 * s.cross_entropy; }), 1e-4);
    }
  }

  std::vector<float> weights(21, 1);
  weights[4] = 0.5;
  objective.Load(GraphTargets{&supervision, weights});
  Matrix weighted = gradient, xent_weighted = gradient;
  evaluate(weighted, xent_weighted);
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

TEST(Lfmmi, GradientsMatchFiniteDifferences) {
  ExpectGradientsMatchFiniteDifferences(ToyMinibatch(3, 7, Random(1, "objective")).outputs[0].supervision);
  ExpectGradientsMatchFiniteDifferences(LoopingSupervision());
}

TEST(Lfmmi, SumsAllPathsOfTheRightLengthThroughLoops) {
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

TEST(Lfmmi, RefusesPartsOfAnotherTree) {
  CpuDevice device(1);
  EXPECT_REFUSED(Lfmmi(device, ToyDenominator(), 3, {}), "different trees");
  Lfmmi objective(device, ToyDenominator(), 5, {});
  const Supervision supervision = ToyMinibatch(1, 3, Random(1, "")).outputs[0].supervision;
  EXPECT_REFUSED(objective.Load(GraphTargets{&supervision}), "different trees");
}

TEST(Lfmmi, AlignsWhereTheScoresAllow) {
  CpuDevice device(1);
  const Supervision supervision = ToyMinibatch(2, 5, Random(1, "align")).outputs[0].supervision;
  Lfmmi criterion(device, ToyDenominator(), kToyPdfs, {});
  criterion.Load(GraphTargets{&supervision});
  std::vector<Labels> expected(2);
  for (int state = 0; state < 10; ++state)
    expected[state / 5].push_back(supervision.fst.states[state].arcs[0].input - 1);
  const RowLayout::Run run{0, 5, 2};
  Matrix scores(10, kToyPdfs);
  EXPECT_EQ(criterion.Align({{&run, 1}, 1}, scores), expected);
  // The last frame of each sequence has a dearer second pdf.
  scores(9, expected[1][4] = (expected[1][4] + 1) % kToyPdfs) = 1.5F;
  EXPECT_EQ(criterion.Align({{&run, 1}, 1}, scores), expected);
}

}  // namespace
}  // namespace jebena

#include "chain/network_runner.h"
#include "compute/cpu/cpu_device.h"
#include "nnet/model.h"
#include "support/toy_chain.h"
#include "table/table.h"
#include "wfst/fst_io.h"

namespace jebena {
namespace {

TEST(ChainObjective, GradientsMatchFiniteDifferences) {
  CpuDevice device(2);
  Random random(1, "objective");
  Supervision supervision = ToyMinibatch(3, 7, random).outputs[0].supervision;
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

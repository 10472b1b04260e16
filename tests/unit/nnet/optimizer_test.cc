#include "nnet/optimizer.h"

#include "compute/cpu/cpu_device.h"
#include "support/networks.h"

namespace jebena {
namespace {

double NormOf(ConstMatrixView matrix) {
  double squares = 0;
  CpuDevice(1).SumSquares(matrix, &squares);
  return std::sqrt(squares);
}

TEST(Preconditioner, LearnsTheSmoothedInverseCovarianceAndKeepsTheNorm) {
  // Variances 100 and 25 along two axes, and 1 along the other ten.
  const int dim = 12;
  CpuDevice device(1);
  Preconditioner preconditioner(device, dim, {.rank = 2, .alpha = 4, .history = 2000, .update_period = 4});
  DeviceMatrix scratch;
  Random random(1, "rows");
  Matrix p;
  for (int step = 0; step < 30; ++step) {
    Matrix x = GaussianMatrix(2000, dim, random);
    device.Add(10, x.Cols(3, 1), 0, x.Cols(3, 1));
    device.Add(5, x.Cols(8, 1), 0, x.Cols(8, 1));
    preconditioner.Observe(x.view(), scratch);
    p = Matrix(dim, dim);
    for (int i = 0; i < dim; ++i) p(i, i) = 1;
    preconditioner.Apply(step % 2 == 0, p, scratch);
    const double scale = preconditioner.Scale();
    preconditioner.Learn();
    preconditioner.Refresh();
    Matrix xp(x.rows(), dim);
    Gemm(1.0F, x, kPlain, p, kPlain, 0.0F, xp);
    ASSERT_NEAR(scale * NormOf(xp) / NormOf(x), 1, 1e-4);
  }
  const float smoothing = 4 * 135.0F / dim;
  Matrix expected(dim, dim);
  for (int i = 0; i < dim; ++i)
    expected(i, i) = (1 + smoothing) / ((i == 3 ? 100.0F : i == 8 ? 25.0F : 1.0F) + smoothing);
  EXPECT_LT(MaxDifference(p, expected), 0.03);
}

TEST(Preconditioner, ASampleOfTheRowsGivesNearlyTheSame) {
  const int rows = 6001, half = 20;
  CpuDevice device(1);
  Preconditioner exact(device, 2 * half, {4, 0.5, 2000, 4}),
      sampled(device, 2 * half, {4, 0.5, 2000, 4, true});
  DeviceMatrix scratch;
  Random random(1, "rows");
  for (int step = 0; step < 23; ++step) {
    // The last rows are of another kind, so that a sample which favours either end goes wrong.
    Matrix x = GaussianMatrix(rows + 5, half, random);
    device.Add(12, x.Rows(4000, 2006).Cols(3, 1), 0, x.Rows(4000, 2006).Cols(3, 1));
    const Block blocks[] = {
        {x.Rows(0, 1000)}, {x.Rows(1000, 3), 1000}, {x.Rows(1003, 4998), 1003}, {x.Rows(5, rows), 0, half}};
    std::vector<Matrix> gradients(2, Matrix(2 * half, 1, std::vector(2 * half, 1.0F)));
    std::vector<double> scales;
    for (Preconditioner* preconditioner : {&exact, &sampled}) {
      preconditioner->Observe({rows, 2 * half, blocks}, scratch);
      preconditioner->Apply(true, gradients[scales.size()], scratch);
      scales.push_back(preconditioner->Scale());
      preconditioner->Learn();
      preconditioner->Refresh();
    }
    EXPECT_GT(scales[0], 1.6);
    EXPECT_NEAR(scales[1] / scales[0], 1, 0.12);
    EXPECT_LT(MaxDifference(gradients[0], gradients[1]), 0.1);
    EXPECT_EQ(scales[0] == scales[1], step == 0);
  }
}

TEST(OrthonormalConstraint, ConvergesForWideAndTallMatrices) {
  CpuDevice device(1);
  DeviceMatrix scratch;
  Random random(1, "weights");
  for (const auto& [rows, cols, scale] : {std::tuple{6, 20, -1.0F}, {20, 6, -1.0F}, {6, 20, 4.0F}}) {
    Matrix m = GaussianMatrix(rows, cols, random);
    const double norm = NormOf(m);
    OrthonormalConstraint constraint(device, m, scale, scratch);
    for (int step = 0; step < 30; ++step) constraint.Step();
    Matrix p(6, 6), expected(6, 6);
    Gemm(1.0F, m, rows < cols ? kPlain : kTransposed, m, rows < cols ? kTransposed : kPlain, 0.0F, p);
    for (int i = 0; i < 6; ++i) expected(i, i) = scale > 0 ? scale * scale : p(0, 0);
    EXPECT_LT(MaxDifference(p, expected), 1e-3);
    if (scale < 0) {
      EXPECT_NEAR(NormOf(m) / norm, 1, 0.05);
    }
  }
}

// y = w x, for one frame of each of two sequences, with x = 1 and the given gradient at each.
class ScalarOptimizer {
 public:
  ScalarOptimizer(const std::string& settings, const OptimizerOptions& options)
      : engine_(
            device_,
            NetworkFrom("input-node name=input dim=1\n" +
                        Layer("w", "LinearComponent input-dim=1 output-dim=1 learning-rate=0.1 " + settings,
                              "input") +
                        "output-node name=output input=w\n")),
        optimizer_(engine_, options) {
    engine_.Parameters(0)(0, 0) = 5;
  }

  float Step(float gradient, double scale = 1) {
    EXPECT_EQ(optimizer_.Step(Prepare(gradient), Random(0, ""), scale), std::isfinite(gradient));
    return engine_.Parameters(0)(0, 0);
  }

  float StepBack(float gradient, double scale) {
    EXPECT_TRUE(optimizer_.StepBack(Prepare(gradient), scale));
    return engine_.Parameters(0)(0, 0);
  }

 private:
  Computation& Prepare(float gradient) {
    Computation& computation = engine_.Prepare({Mode::kTraining, {"output"}, 0, 1, {1, 1}});
    device_.Fill(1, computation.Input(0));
    computation.Forward();
    device_.Fill(gradient, computation.OutputGradient(0));
    return computation;
  }

  CpuDevice device_{1};
  Engine engine_;
  Optimizer optimizer_;
};

TEST(Optimizer, FollowsKaldisRules) {
  EXPECT_FLOAT_EQ(ScalarOptimizer("", {}).Step(3), 5.6F);
  EXPECT_FLOAT_EQ(ScalarOptimizer("l2-regularize=0.5", {.l2_regularize_factor = 0.25F}).Step(3),
                  5.6F - 0.25F);
  EXPECT_FLOAT_EQ(ScalarOptimizer("max-change=0.5", {}).Step(-3), 4.5F);
  EXPECT_FLOAT_EQ(ScalarOptimizer("max-change=0.5", {.max_param_change = 0.25F}).Step(3), 5.25F);
  EXPECT_FLOAT_EQ(ScalarOptimizer("", {}).Step(INFINITY), 5);

  ScalarOptimizer heavy("", {.momentum = 0.75F});
  EXPECT_FLOAT_EQ(heavy.Step(4), 5.2F);
  EXPECT_FLOAT_EQ(heavy.Step(0), 5.35F);
}

TEST(Optimizer, BackstitchDecaysOnceAndLimitsBeforeItScales) {
  ScalarOptimizer decaying("l2-regularize=0.5", {.l2_regularize_factor = 0.25F});
  EXPECT_FLOAT_EQ(decaying.StepBack(10, 0.5), 4);
  EXPECT_FLOAT_EQ(decaying.Step(5, 1.5), 4 + 1.5F - 0.2F);
  ScalarOptimizer limited("max-change=0.5", {});
  EXPECT_FLOAT_EQ(limited.StepBack(10, 0.5), 4.75F);
  EXPECT_FLOAT_EQ(limited.Step(10, 1.5), 5.5F);
}

}  // namespace
}  // namespace jebena

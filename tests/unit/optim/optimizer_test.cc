#include "optim/optimizer.h"

#include "device/cpu/cpu_device.h"
#include "optim/preconditioner.h"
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

// y = w x, for one frame of each of two sequences, with x = 1 and the given slope of the objective at each.
class ScalarOptimizer {
 public:
  ScalarOptimizer(const std::string& settings, OptimizerOptions options)
      : network_(NetworkFrom(
            "input-node name=input dim=1\n" +
            Layer("w", "LinearComponent input-dim=1 output-dim=1 learning-rate=0.1 " + settings, "input") +
            "output-node name=output input=w\n")) {
    options.name = "natural-gradient";
    optimizer_ = Optimizer::Make(engine_, options);
    engine_.Parameters(0)(0, 0) = 5;
  }

  float Step(float slope, double stretch = 1) {
    Computation& computation = engine_.Prepare({Mode::kTraining, {"output"}, 0, 1, {1, 1}});
    device_.Fill(1, computation.Input(0));
    computation.Forward();
    device_.Fill(-slope, computation.OutputGradient(0));
    optimizer_->Accumulate(computation, stretch < 0);
    EXPECT_EQ(optimizer_->Step({.decay_weight = 2, .stretch = stretch}), std::isfinite(slope));
    return engine_.Parameters(0)(0, 0);
  }
  float StepBack(float slope, double scale) { return Step(slope, -scale); }

 private:
  CpuDevice device_{1};
  Network network_;
  Engine engine_{device_, network_.Compile()};
  std::unique_ptr<Optimizer> optimizer_;
};

TEST(Nadam, FollowsItsFormula) {
  CpuDevice device(1);
  Network network =
      NetworkFrom("input-node name=input dim=1\noutput-node name=output input=a\n" +
                  Layer("a", "AffineComponent input-dim=1 output-dim=1 bias-stddev=0", "input"));
  Engine engine(device, network.Compile());
  const auto descent = Optimizer::Make(engine, {.name = "nadam"});
  const Matrix one(1, 1, {1});
  const ConstMatrixView input = one;
  const auto mu = [](int t) { return 0.9 * (1 - 0.5 * std::pow(0.96, 0.004 * t)); };
  double bias = 0, m = 0, v = 0, product = 1;
  for (int t = 1; t <= 200; ++t) {
    const double g = std::sin(t / 3.0) + 0.2;
    Computation& computation = engine.Prepare(WholeSequences(Mode::kTraining, {1}));
    computation.SetSequences(0, {&input, 1});
    computation.Forward();
    device.Fill(static_cast<float>(g), computation.OutputGradient(0));
    descent->Accumulate(computation);
    descent->Step({.rate = 0.01F});
    m = 0.9 * m + 0.1 * g, v = 0.999 * v + 0.001 * g * g, product *= mu(t);
    bias -= 0.01 * ((1 - mu(t)) * g / (1 - product) + mu(t + 1) * m / (1 - product * mu(t + 1))) /
            (std::sqrt(v / (1 - std::pow(0.999, t))) + 1e-8);
    ASSERT_NEAR(engine.Parameters(0)(0, 1), bias, 2e-5) << t;
  }
}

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

// Every kernel, on every instruction set of this CPU, against a plain double-precision twin.
#include <array>
#include <atomic>
#include <numeric>

#include "device/cpu/cpu_device.h"
#include "support/blocks.h"
#include "support/support.h"

namespace jebena {
namespace {

std::vector<cpu::Kernels> KernelVariants() {
  std::vector<cpu::Kernels> variants = cpu::AvailableKernels();
  for (cpu::Kernels& kernels : variants) kernels.own_gemm = true;
  variants.push_back(variants[0]);
  variants.back().own_gemm = false;
  return variants;
}

class DeviceTest : public testing::TestWithParam<cpu::Kernels> {
 protected:
  CpuDevice device_{3, GetParam()};
  CpuDevice one_thread_{1, GetParam()};
  Random random_{1, "device test"};
};

INSTANTIATE_TEST_SUITE_P(Cpu, DeviceTest, testing::ValuesIn(KernelVariants()), [](const auto& info) {
  return std::string(info.param.instruction_set) + (info.param.own_gemm ? "" : "_OpenBLAS");
});

TEST_P(DeviceTest, MultipliesBlockMatrices) {
  for (const auto [m, n, k] : {std::array{1, 1, 1},
                               {7, 49, 3},
                               {101, 307, 331},
                               {13, 17, 2111},
                               {3089, 5, 11},
                               {9, 800, 1300},
                               {20, 211, 700},
                               {1203, 193, 650}}) {
    for (int variant = 0; variant < 4; ++variant) {
      const auto op_a = static_cast<Transpose>(variant % 2), op_b = static_cast<Transpose>(variant / 2);
      const Matrix a = GaussianMatrix(op_a ? k : m, op_a ? m : k, random_);
      const Matrix b = GaussianMatrix(op_b ? n : k, op_b ? k : n, random_);
      const float beta = (variant + m) % 2 == 0 ? 0 : -0.5F;
      // The columns on either side must stay as they are.
      Matrix c = GaussianMatrix(m, n + 2, random_);
      DoubleMatrix expected(c);
      Gemm(0.75, DoubleMatrix(a), op_a, DoubleMatrix(b), op_b, beta, expected.Cols(1, n));
      if (beta == 0) device_.Fill(NAN, c.Cols(1, n));
      Matrix alone = c;

      const std::vector<Block> a_blocks = CutUp(a, random_), b_blocks = CutUp(b, random_);
      const BlockMatrix left(a.rows(), a.cols(), a_blocks), right(b.rows(), b.cols(), b_blocks);
      device_.Gemm(0.75F, left, op_a, right, op_b, beta, c.Cols(1, n));
      one_thread_.Gemm(0.75F, left, op_a, right, op_b, beta, alone.Cols(1, n));
      // The product of the operands' norms is about k, and each sum rounds at 2^-24.
      EXPECT_LT(MaxDifference(c, Matrix(expected)), 1e-6 + 4e-7 * k)
          << m << " " << n << " " << k << " " << variant;
      EXPECT_TRUE(c == alone);
    }
  }
}

// About half of it becomes zero; in some rows and columns all does, and in some none.
Matrix Rectified(Matrix matrix) {
  for (int r = 0; r < matrix.rows(); ++r) {
    for (int c = 0; c < matrix.cols(); ++c) {
      if (r % 29 == 3 || c % 31 == 4 || (matrix(r, c) < 0 && r % 37 != 5 && c / 100 != 2)) matrix(r, c) = 0;
    }
  }
  return matrix;
}

bool SameBits(const Matrix& a, const Matrix& b) {
  return std::ranges::equal(std::as_bytes(a.values()), std::as_bytes(b.values()));
}

std::atomic<int> sparse_strips;
cpu::Kernels counted_kernels;

TEST_P(DeviceTest, SkippingZerosChangesNoBit) {
  counted_kernels = GetParam();
  if (!counted_kernels.own_gemm || counted_kernels.multiply_sparse == nullptr)
    GTEST_SKIP() << "skips no zeros";
  cpu::Kernels dense_kernels = GetParam(), counting_kernels = GetParam();
  dense_kernels.multiply_sparse = nullptr;
  counting_kernels.multiply_sparse = [](auto... arguments) {
    ++sparse_strips;
    counted_kernels.multiply_sparse(arguments...);
  };
  CpuDevice dense(1, dense_kernels), counting(3, counting_kernels);
  for (const auto [m, n, k] : {std::array{25, 128, 1}, {201, 307, 331}, {131, 160, 2111}, {603, 1201, 333}}) {
    for (int variant = 0; variant < 5; ++variant) {
      const bool zeros_in_b = variant == 4;  // As in the gradient of a layer that follows a ReLU.
      if (zeros_in_b && m < 128) continue;
      const auto op_a = static_cast<Transpose>(zeros_in_b || variant % 2),
                 op_b = static_cast<Transpose>(variant / 2 == 1);
      Matrix a = GaussianMatrix(op_a ? k : m, op_a ? m : k, random_);
      Matrix b = GaussianMatrix(op_b ? n : k, op_b ? k : n, random_);
      (zeros_in_b ? b : a) = Rectified(zeros_in_b ? b : a);
      const float beta = (variant + k / 3) % 2 == 0 ? 0 : -0.5F;
      Matrix c = GaussianMatrix(m, n + 2, random_);
      DoubleMatrix expected(c);
      Gemm(0.75, DoubleMatrix(a), op_a, DoubleMatrix(b), op_b, beta, expected.Cols(1, n));
      if (beta == 0) device_.Fill(NAN, c.Cols(1, n));
      Matrix alone = c, unskipped = c;

      SCOPED_TRACE(fmt::format("{} {} {} {}", m, n, k, variant));
      const std::vector<Block> a_blocks = CutUp(a, random_), b_blocks = CutUp(b, random_);
      sparse_strips = 0;
      counting.Gemm(0.75F, {a.rows(), a.cols(), a_blocks}, op_a, {b.rows(), b.cols(), b_blocks}, op_b, beta,
                    c.Cols(1, n));
      one_thread_.Gemm(0.75F, a.view(), op_a, b.view(), op_b, beta, alone.Cols(1, n));
      dense.Gemm(0.75F, a.view(), op_a, b.view(), op_b, beta, unskipped.Cols(1, n));
      EXPECT_TRUE(sparse_strips > 0 || k == 1);
      EXPECT_LT(MaxDifference(c, Matrix(expected)), 1e-6 + 4e-7 * k);
      EXPECT_TRUE(SameBits(c, unskipped));
      EXPECT_TRUE(SameBits(alone, unskipped));
    }
  }
}

TEST_P(DeviceTest, ANanAmongZerosReachesTheProduct) {
  Matrix a(48, 100), c(48, 128);
  a(7, 70) = NAN;
  device_.Gemm(1, a.view(), kPlain, GaussianMatrix(100, 128, random_).view(), kPlain, 0, c);
  EXPECT_THAT(c.Row(7), testing::Each(testing::IsNan()));
  EXPECT_THAT(c.Row(8), testing::Each(0));
}

TEST_P(DeviceTest, ASumThatUnderflowsHasNoSign) {
  if (!GetParam().own_gemm) GTEST_SKIP() << "not our sums";
  Matrix a(48, 100), b(100, 128), c(48, 128);
  a(0, 0) = -1e-30F;
  device_.Fill(1e-30F, b);
  device_.Gemm(1, a.view(), kPlain, b.view(), kPlain, 0, c);
  EXPECT_TRUE(SameBits(c, Matrix(48, 128)));
}

TEST_P(DeviceTest, MultipliesABatchAsItDoesEachProduct) {
  constexpr int kCount = 5;
  for (const auto [m, n, k] :
       {std::array{1, 1, 1}, {1, 301, 225}, {301, 286, 318}, {97, 31, 955}, {50, 40, 2111}}) {
    for (int variant = 0; variant < 4; ++variant) {
      const auto op_a = static_cast<Transpose>(variant % 2), op_b = static_cast<Transpose>(variant / 2);
      std::array<Matrix, kCount> a, b, c;
      std::array<std::vector<Block>, kCount> blocks;
      std::vector<GemmOperands> batch;
      for (int i = 0; i < kCount; ++i) {
        a[i] = GaussianMatrix(op_a ? k + i : m, op_a ? m : k + i, random_);
        b[i] = GaussianMatrix(op_b ? n + i : k + i, op_b ? k + i : n + i, random_);
        c[i] = Matrix(m, n + i);
        device_.Fill(NAN, c[i]);
        blocks[i] = CutUp(a[i], random_);
        batch.push_back({{a[i].rows(), a[i].cols(), blocks[i]}, b[i].view(), c[i]});
      }
      device_.GemmBatch(op_a, op_b, 0, batch);
      for (int i = 0; i < kCount; ++i) {
        Matrix alone(m, n + i);
        one_thread_.Gemm(1, batch[i].a, op_a, batch[i].b, op_b, 0, alone);
        EXPECT_TRUE(c[i] == alone) << m << " " << n << " " << k << " " << variant << " " << i;
      }
    }
  }
}

TEST_P(DeviceTest, ElementWiseOperations) {
  const Matrix x = GaussianMatrix(301, 37, random_), mask = GaussianMatrix(301, 37, random_);
  Matrix y = mask, product = x, penalty = x, large = x, expected_y = x, expected_product = x,
         expected_penalty = x;
  device_.Add(2, x, -3, y);
  device_.ScaleRows(mask.Cols(5, 1), y);
  device_.Multiply(x, mask, product);
  device_.Add(25, x, 0, large);
  device_.Map({Formula::kScorePenalty, -0.01F, -0.5F}, large, large, penalty);
  double squares = 0, expected_squares = 0;
  std::vector<double> columns(37), expected_columns(37);
  device_.SumSquares(x.view(), &squares);
  device_.SumColumnSquares(x, columns.data());
  for (int r = 0; r < x.rows(); ++r) {
    for (int c = 0; c < x.cols(); ++c) {
      expected_y(r, c) = (2 * x(r, c) - 3 * mask(r, c)) * mask(r, 5);
      expected_product(r, c) = x(r, c) * mask(r, c);
      const float score = 25 * x(r, c);
      expected_penalty(r, c) = -0.01F * score - 0.5F * (score > 30    ? score - 30
                                                        : score < -30 ? score + 30
                                                                      : 0);
      expected_squares += std::pow(x(r, c), 2);
      expected_columns[c] += std::pow(x(r, c), 2);
    }
  }
  EXPECT_LT(MaxDifference(y, expected_y), 1e-5);
  EXPECT_LT(MaxDifference(product, expected_product), 1e-6);
  EXPECT_LT(MaxDifference(penalty, expected_penalty), 1e-5);
  EXPECT_NEAR(squares, expected_squares, 1e-6 * expected_squares);
  EXPECT_THAT(columns, testing::Pointwise(testing::DoubleNear(1e-3), expected_columns));
}

TEST_P(DeviceTest, RowFunctions) {
  Matrix x = GaussianMatrix(45, 53, random_);
  x(3, 52) = 200;  // exp of this overflows.
  const Matrix dy = GaussianMatrix(45, 53, random_);
  Matrix softmax = x, softmax_dx = x, normal = x, normal_dx = x;
  device_.LogSoftmax(x, softmax);
  device_.LogSoftmaxBackward(softmax, dy, softmax_dx);
  device_.NormalizeRows(0.5F, x, normal);
  device_.NormalizeRowsBackward(0.5F, x, dy, normal_dx);
  for (int r = 0; r < x.rows(); ++r) {
    double sum = 0, dy_sum = 0, squares = 0, dot = 0;
    for (int c = 0; c < x.cols(); ++c) {
      sum += std::exp(double{x(r, c)});
      dy_sum += dy(r, c);
      squares += std::pow(x(r, c), 2);
      dot += double{x(r, c)} * dy(r, c);
    }
    const double factor = 0.5 / std::sqrt(squares / x.cols());
    for (int c = 0; c < x.cols(); ++c) {
      ASSERT_NEAR(softmax(r, c), x(r, c) - std::log(sum), 3e-5);
      ASSERT_NEAR(softmax_dx(r, c), dy(r, c) - std::exp(double{x(r, c)}) / sum * dy_sum, 1e-5);
      ASSERT_NEAR(normal(r, c), factor * x(r, c), 1e-5);
      ASSERT_NEAR(normal_dx(r, c), factor * (dy(r, c) - x(r, c) * dot / squares), 1e-5);
    }
  }
}

TEST_P(DeviceTest, ReluBatchNormAndBypass) {
  const int rows = 601, cols = 19;
  const Matrix x = GaussianMatrix(rows, cols, random_), dy = GaussianMatrix(rows, cols, random_);
  const Matrix skip = GaussianMatrix(rows, cols, random_);
  Matrix columns = GaussianMatrix(Activation::kColumnRows, cols, random_), y = x, dx = x;
  const std::vector<Block> bypass = {{skip.Rows(0, 300), 0, 0}, {skip.Rows(300, 301), 300, 0}};
  const Activation activation{.rectify = true,
                              .norm = Activation::kBatchMoments,
                              .epsilon = 1e-3F,
                              .target_rms = 0.5F,
                              .measure = true,
                              .columns = columns,
                              .bypass = bypass,
                              .bypass_scale = 0.66F};
  device_.Activate(activation, x, y);
  device_.ActivateBackward(activation, x, dy, dx);
  for (int c = 0; c < cols; ++c) {
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      for (int r = 0; r < rows; ++r) sum += term(r);
      return sum / rows;
    };
    const auto relu = [&](int r) { return std::max(double{x(r, c)}, 0.0); };
    const double mean = mean_of(relu), variance = mean_of([&](int r) { return std::pow(relu(r) - mean, 2); });
    const auto unit = [&](int r) { return (relu(r) - mean) / std::sqrt(variance + 1e-3); };
    const double dy_mean = mean_of([&](int r) { return dy(r, c); });
    const double along = mean_of([&](int r) { return dy(r, c) * unit(r); });
    EXPECT_NEAR(columns(Activation::kVariance, c), variance, 1e-5);
    EXPECT_NEAR(columns(Activation::kActiveShare, c), mean_of([&](int r) { return x(r, c) > 0 ? 1 : 0; }),
                1e-6);
    for (int r = 0; r < rows; ++r) {
      ASSERT_NEAR(y(r, c), 0.5 * unit(r) + 0.66 * skip(r, c), 1e-5);
      const double dr = 0.5 / std::sqrt(variance + 1e-3) * (dy(r, c) - dy_mean - unit(r) * along);
      ASSERT_NEAR(dx(r, c), (x(r, c) > 0 ? dr : 0) + columns(Activation::kRepair, c), 1e-5);
    }
  }
}

TEST_P(DeviceTest, ReluLetsNanThrough) {
  Matrix x(1, 3, {-1, NAN, 2}), y(1, 3), columns(Activation::kColumnRows, 3);
  device_.Activate({.rectify = true, .columns = columns, .bypass = {}}, x, y);
  EXPECT_THAT(y.values(), testing::ElementsAre(0, testing::IsNan(), 2));
}

// Unscaled, and with the leak as an explicit jump between all states.
double TwinDenominator(const DenominatorGraph& graph, double leak, const DoubleMatrix& scores, int sequences,
                       int n) {
  std::vector<double> alpha(graph.start.begin(), graph.start.end());
  for (int row = n;; row += sequences) {
    std::vector<double> jumped = alpha;
    for (const double mass : alpha) {
      for (int j = 0; j < graph.num_states(); ++j) jumped[j] += mass * leak * graph.start[j];
    }
    if (row >= scores.rows()) return std::log(std::accumulate(jumped.begin(), jumped.end(), 0.0));
    std::ranges::fill(alpha, 0);
    for (int i = 0; i < graph.num_states(); ++i) {
      for (int a = graph.outgoing.first[i]; a < graph.outgoing.first[i + 1]; ++a) {
        const DenominatorGraph::Arc& arc = graph.outgoing.arcs[a];
        alpha[arc.other_state] +=
            jumped[i] * arc.probability * std::exp(std::clamp(scores(row, arc.pdf), -30.0, 30.0));
      }
    }
  }
}

TEST_P(DeviceTest, Denominator) {
  const int states = 5, pdfs = 131, sequences = 35, frames = 4;
  DenominatorGraph graph{
      .incoming = {{0}, {}}, .outgoing = {{0}, {}}, .start = {0.1F, 0.2F, 0, 0.3F, 0.4F}, .num_pdfs = pdfs};
  const auto arc = [&](int from, int to, int other) {
    Random draws = random_.For(from * states + to);
    return DenominatorGraph::Arc{other, (from * states + to) * 26 % pdfs,
                                 static_cast<float>(draws.Uniform())};
  };
  for (int i = 0; i < states; ++i) {
    for (int j = 0; j < states; ++j) {
      graph.outgoing.arcs.push_back(arc(i, j, j));
      graph.incoming.arcs.push_back(arc(j, i, j));
    }
    graph.outgoing.first.push_back((i + 1) * states);
    graph.incoming.first.push_back((i + 1) * states);
  }
  Matrix scores = GaussianMatrix(frames * sequences, pdfs, random_);
  scores(1, 0) = 45;
  Matrix gradient(scores.rows(), pdfs), alone = gradient;
  double total = 0, total_alone = 0, expected = 0;
  device_.Denominator(graph, 0.1F, sequences, scores, -2, gradient, &total);
  one_thread_.Denominator(graph, 0.1F, sequences, scores, -2, alone, &total_alone);
  EXPECT_TRUE(gradient == alone && total == total_alone);

  DoubleMatrix exact(scores);
  for (int n = 0; n < sequences; ++n) expected += TwinDenominator(graph, 0.1, exact, sequences, n);
  EXPECT_NEAR(total, expected, 1e-4);
  for (const int row : {0, 16, 34, 35, 103, 139}) {
    for (const int pdf : {0, 1, 26, 52, 130}) {
      const double before = TwinDenominator(graph, 0.1, exact, sequences, row % sequences);
      exact(row, pdf) += 1e-6;
      const double slope = (TwinDenominator(graph, 0.1, exact, sequences, row % sequences) - before) / 1e-6;
      EXPECT_NEAR(gradient(row, pdf), -2 * slope, 1e-5) << row << " " << pdf;
    }
  }
}

TEST_P(DeviceTest, ForwardBackwardSumsThePaths) {
  // Three paths: arcs 0 and 2, 0 and 3, 1 and 4.
  const Trellis trellis{
      {{0, 1, 0, 0, -1}, {0, 2, 0, 1, 0}, {1, 3, 1, 0, 0}, {1, 4, 1, 1, -2}, {2, 4, 1, 1, 0}},
      {-INFINITY, -INFINITY, -INFINITY, 0, -0.5F}};
  const Matrix scores(2, 2, {1, 2, 3, 4});
  const double a = std::exp(-1 + 1 + 3), b = std::exp(-1 + 1 - 2 + 4 - 0.5), c = std::exp(2 + 4 - 0.5),
               sum = a + b + c;
  std::vector<float> posteriors(5);
  double total = 0, dot = 0;
  device_.ForwardBackward(trellis, scores, posteriors, &total);
  EXPECT_NEAR(total, std::log(sum), 1e-9);
  Matrix occupancy(2, 2);
  device_.AddAtArcs(trellis, posteriors, static_cast<float>(sum), occupancy);
  EXPECT_LT(MaxDifference(occupancy, Matrix(DoubleMatrix(2, 2, {a + b, c, a, b + c}))), 1e-4);
  device_.DotAtArcs(trellis, posteriors, scores, &dot);
  EXPECT_NEAR(dot, (4 * a + 5 * b + 6 * c) / sum, 1e-5);
}

TEST(OpenDevice, RefusesAGpuThatItCannotGive) {
  setenv("JEBENA_GPU_MODULE", "", 1);
  for (const char* wish : {"yes", "wait"}) EXPECT_REFUSED(OpenDevice({.use_gpu = wish}), "no CUDA module");
  setenv("JEBENA_GPU_MODULE", "/no/such/module.so", 1);
  EXPECT_REFUSED(OpenDevice({.use_gpu = "yes"}), "the CUDA module does not load");
  EXPECT_FALSE(OpenDevice({.use_gpu = "optional"})->own_memory());
  EXPECT_REFUSED(OpenDevice({.gpu_math = "fp8"}), "must be fp32, tf32 or bf16");
  EXPECT_REFUSED(OpenDevice({.use_gpu = "maybe"}), "must be yes, no");
}

}  // namespace
}  // namespace jebena

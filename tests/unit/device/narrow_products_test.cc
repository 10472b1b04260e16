// Products in bf16 and in bytes, by every multiplier of every instruction set, against twins in double
// precision.
#include <array>
#include <bit>

#include "device/cpu/cpu_device.h"
#include "matrix/int8_matrix.h"
#include "support/blocks.h"
#include "support/support.h"

namespace jebena {
namespace {

// To 8 significant bits, by arithmetic and not by masks.
DoubleMatrix InBf16(ConstMatrixView matrix) {
  DoubleMatrix rounded(matrix);
  for (double& value : rounded.values()) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    value = std::ldexp(std::nearbyint(256 * fraction) / 256, exponent);
  }
  return rounded;
}

void ForBf16Devices(FunctionRef<void(CpuDevice& one, CpuDevice& three)> test) {
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    for (const cpu::Multiplier& multiplier : kernels.bf16_multipliers()) {
      SCOPED_TRACE(fmt::format("{}, {}", kernels.instruction_set, multiplier.name));
      CpuDevice one(1, kernels), three(3, kernels);
      for (CpuDevice* device : {&one, &three})
        device->Use(multiplier), device->SetPrecision(Precision::kBf16);
      test(one, three);
    }
  }
}

TEST(Bf16, ProductsAreThoseOfTheRoundedFactorsWhateverTheBlocksAndThreads) {
  ForBf16Devices([](CpuDevice& one, CpuDevice& three) {
    Random random(1, "bf16");
    for (const auto [m, n, k] : {std::array{1, 1, 1},
                                 {7, 49, 3},
                                 {101, 307, 65},
                                 {13, 17, 2111},
                                 {589, 5, 11},
                                 {9, 100, 641},
                                 {40, 33, 1281}}) {
      for (int variant = 0; variant < 4; ++variant) {
        const auto op_a = static_cast<Transpose>(variant % 2), op_b = static_cast<Transpose>(variant / 2);
        const Matrix a = GaussianMatrix(op_a ? k : m, op_a ? m : k, random),
                     b = GaussianMatrix(op_b ? n : k, op_b ? k : n, random);
        const float beta = (variant + m) % 2 == 0 ? 0 : -0.5F;
        Matrix c = GaussianMatrix(m, n + 2, random);
        DoubleMatrix expected(c);
        Gemm(0.75, InBf16(a), op_a, InBf16(b), op_b, beta, expected.Cols(1, n));
        if (beta == 0) one.Fill(NAN, c.Cols(1, n));
        Matrix whole = c;
        const std::vector<Block> left = CutUp(a, random), right = CutUp(b, random);
        three.Gemm(0.75F, {a.rows(), a.cols(), left}, op_a, {b.rows(), b.cols(), right}, op_b, beta,
                   c.Cols(1, n));
        one.Gemm(0.75F, a.view(), op_a, b.view(), op_b, beta, whole.Cols(1, n));
        EXPECT_LT(MaxDifference(c, Matrix(expected)), 1e-6 + 4e-7 * k)
            << m << " " << n << " " << k << " " << variant;
        EXPECT_TRUE(c == whole);
      }
    }
  });
}

// As in a convolution of few channels, or with a stride.
TEST(Bf16, PickedRowsGiveTheBitsOfACopyOfThem) {
  ForBf16Devices([](CpuDevice& one, CpuDevice& three) {
    Random random(4, "picks");
    constexpr int kRows = 701, kTaps = 5;
    for (const auto& [width, stride] : {std::pair{1, 1}, {3, 2}, {33, 2}, {33, 1}, {130, 2}}) {
      const Matrix source = GaussianMatrix(stride * kRows, width, random);
      Matrix copy(kRows, kTaps * width);
      std::vector picks(kTaps, std::vector(kRows, kNoRow));
      std::vector<Block> blocks;
      for (int tap = 0; tap < kTaps; ++tap) {
        for (int row = tap % 2; row < kRows - tap; row += row % 19 == 0 ? 2 : 1)
          copy.Rows(row, 1)
              .Cols(tap * width, width)
              .CopyFrom(source.Rows(picks[tap][row] = stride * row + tap, 1));
        blocks.push_back({source, 0, tap * width, picks[tap]});
      }
      const BlockMatrix picked(kRows, copy.cols(), blocks);
      const Matrix weights = GaussianMatrix(7, copy.cols(), random), dy = GaussianMatrix(kRows, 50, random);
      const auto products = [&](CpuDevice& device, const BlockMatrix& x) {
        std::array results{Matrix(kRows, 7), Matrix(7, kRows), Matrix(50, x.cols()), Matrix(x.cols(), 50)};
        device.Gemm(1, x, kPlain, weights.view(), kTransposed, 0, results[0]);
        device.Gemm(1, weights.view(), kPlain, x, kTransposed, 0, results[1]);
        device.Gemm(1, dy.view(), kTransposed, x, kPlain, 0, results[2]);
        device.Gemm(1, x, kTransposed, dy.view(), kPlain, 0, results[3]);
        return results;
      };
      EXPECT_TRUE(products(three, picked) == products(one, copy.view())) << width << " " << stride;
    }
  });
}

// It is left in the buffers, where an odd depth must not meet it.
TEST(Bf16, ANanReachesItsOwnRowAndNoLaterProduct) {
  ForBf16Devices([](CpuDevice& device, CpuDevice&) {
    for (const Transpose op : {kPlain, kTransposed}) {
      Matrix a(40, 40), c(40, 40);
      device.Fill(std::bit_cast<float>(0x7fffffff), a.Rows(7, 1));
      device.Gemm(1, a.view(), kPlain, Matrix(40, 40).view(), kPlain, 0, c);
      EXPECT_THAT(c.Row(7), testing::Each(testing::IsNan()));
      EXPECT_THAT(c.Row(8), testing::Each(0));
      device.Fill(NAN, a);
      device.Gemm(1, a.view(), op, a.view(), op, 0, c);
      const Matrix odd(7, 7);
      device.Gemm(1, odd.view(), op, odd.view(), op, 0, c.Rows(0, 7).Cols(0, 7));
      EXPECT_TRUE(Matrix(c.Rows(0, 7).Cols(0, 7)) == odd);
    }
  });
}

TEST(Bf16, TheEmulationHasTheBitsOfTheInstructions) {
  const auto all = cpu::ChooseKernels().bf16_multipliers();
  const auto named = [&](std::string_view name) {
    return std::ranges::find(all, name, &cpu::Multiplier::name);
  };
  if (named("bf16") == all.end()) GTEST_SKIP() << "this CPU has no AVX512-BF16";
  Random random(2, "bf16");
  const Matrix a = GaussianMatrix(50, 701, random), b = GaussianMatrix(701, 60, random);
  std::vector<Matrix> products;
  for (const char* name : {"bf16", "emulated bf16"}) {
    CpuDevice device(1);
    device.Use(*named(name));
    device.SetPrecision(Precision::kBf16);
    device.Gemm(1, a.view(), kPlain, b.view(), kPlain, 0, products.emplace_back(50, 60));
  }
  EXPECT_TRUE(products[0] == products[1]);
}

TEST(Bf16, AutoNeverEmulatesAndUnroundedNeverRounds) {
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    CpuDevice device(1, kernels);
    device.SetPrecision(Precision::kAuto);
    EXPECT_FALSE(device.multiplier().is_emulated);
    EXPECT_EQ(device.multiplier().terms, kernels.bf16_multipliers()[0].is_emulated ? 1 : 2);
    device.SetPrecision(Precision::kBf16);
    Matrix x(1, 1, {1.001F}), square(1, 1);
    device.Unrounded([&] { device.Gemm(1, x.view(), kPlain, x.view(), kPlain, 0, square); });
    EXPECT_FLOAT_EQ(square(0, 0), 1.002001F);
    device.Gemm(1, x.view(), kPlain, x.view(), kPlain, 0, square);
    EXPECT_EQ(square(0, 0), 1);
  }
}

// Each run of so many columns gets its own scale.
DoubleMatrix InBytes(ConstMatrixView matrix, int run) {
  DoubleMatrix rounded(matrix);
  for (int r = 0; r < rounded.rows(); ++r) {
    for (int first = 0; first < rounded.cols(); first += run) {
      const std::span<double> some = rounded.Row(r).subspan(first, std::min(run, rounded.cols() - first));
      const double scale = std::abs(std::ranges::max(some, {}, [](double x) { return std::abs(x); })) / 127;
      for (double& value : some) value = scale == 0 ? 0 : scale * std::nearbyint(value / scale);
    }
  }
  return rounded;
}

// Near whole steps, so that no rounding is in doubt; each row has its own size, and the third is zero.
Matrix NearBytes(int rows, int cols, int run, Random& random) {
  Matrix matrix(rows, cols);
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < cols && r != 2; ++c) {
      const double steps = c % run == 0 ? -127 : random.Below(253) - 126 + 0.6 * (random.Uniform() - 0.5);
      const int scale = 1 + r % 5 + c / run;
      matrix(r, c) = static_cast<float>(steps * scale / 300);
    }
  }
  return matrix;
}

TEST(Int8, ProductsAreThoseOfTheRoundedFactorsWithTheSameBitsOnEveryCpu) {
  Random random(1, "int8");
  for (const auto [m, n, k] :
       {std::array{1, 1, 1}, {5, 49, 7}, {101, 307, 514}, {13, 17, 2111}, {200, 33, 64}}) {
    const Matrix x = NearBytes(m, k, cpu::Int8Slice::kDepth, random);
    Matrix weights = GaussianMatrix(n, k + 1, random), first;
    weights.Cols(0, k).CopyFrom(NearBytes(n, k, k, random));
    const Int8Matrix packed(weights, true);
    DoubleMatrix expected(m, n + 2);
    for (int r = 0; r < m; ++r) {
      for (int c = 0; c < n; ++c) expected(r, c + 1) = weights(c, k);
    }
    Gemm(1.0, InBytes(x, cpu::Int8Slice::kDepth), kPlain, InBytes(weights.Cols(0, k), k), kTransposed, 1.0,
         expected.Cols(1, n));
    for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
      for (const cpu::Int8Multiplier& multiplier : kernels.int8_multipliers()) {
        SCOPED_TRACE(fmt::format("{}, {}: {} {} {}", kernels.instruction_set, multiplier.name, m, n, k));
        CpuDevice device(first.empty() ? 1 : 3, kernels);
        device.Use(multiplier);
        Matrix y(m, n + 2);
        device.Fill(NAN, y.Cols(1, n));
        device.MultiplyInt8({m, k, CutUp(x, random)}, packed, y.Cols(1, n));
        EXPECT_LT(MaxDifference(y, Matrix(expected)), 1e-6 + 4e-7 * k);
        if (first.empty()) first = y;
        EXPECT_TRUE(y == first);
      }
    }
  }
}

TEST(Int8, WhatIsNotFiniteReachesItsRow) {
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    Matrix x(3, 40), y(3, 20);
    x(0, 33) = NAN, x(1, 2) = INFINITY;
    CpuDevice(1, kernels).MultiplyInt8(x.view(), Int8Matrix(Matrix(20, 40), false), y);
    EXPECT_THAT(y.values().first(40), testing::Each(testing::IsNan()));
    EXPECT_THAT(y.Row(2), testing::Each(0));
  }
}

TEST(Int8, RoundingAgainChangesNoByte) {
  Random random(1, "again");
  const Matrix weights = GaussianMatrix(300, 77, random);
  const Int8Matrix once(weights, false);
  Matrix widened(300, 77);
  for (int r = 0; r < 300; ++r) once.WidenRow(r, widened.Row(r));
  EXPECT_LT(MaxDifference(widened, weights), 0.02);
  const Int8Matrix twice(widened, false);
  for (int r = 0; r < 300; ++r) {
    for (int word = 0; word < once.words(); ++word) ASSERT_EQ(*once.Word(r, word), *twice.Word(r, word));
  }
}

}  // namespace
}  // namespace jebena

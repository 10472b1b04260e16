// The CPU's fused operations, against the compositions that every device has.
#include <numeric>

#include "device/attention.h"
#include "device/cpu/cpu_device.h"
#include "support/support.h"

namespace jebena {
namespace {

struct Attended {
  // The rows of the sequences are shuffled together.
  static std::vector<std::vector<int>> RowsOf(const std::vector<int>& lengths, Random& random) {
    std::vector<int> all(std::accumulate(lengths.begin(), lengths.end(), 0));
    std::iota(all.begin(), all.end(), 0);
    random.Shuffle(all);
    std::vector<std::vector<int>> rows;
    for (auto next = all.begin(); const int length : lengths)
      rows.emplace_back(next, next + length), next += length;
    return rows;
  }

  // y, and the three gradients.
  std::vector<Matrix> Run(CpuDevice& device, bool fused) const {
    constexpr int kHeads = 3, kCols = 3 * 21;
    Random random(1, "attention");
    const auto query_rows = RowsOf(queries, random), key_rows = RowsOf(keys, random);
    const int m = std::accumulate(queries.begin(), queries.end(), 0),
              n = std::accumulate(keys.begin(), keys.end(), 0);
    const Matrix q = GaussianMatrix(m, kCols, random), k = GaussianMatrix(n, kCols, random),
                 v = GaussianMatrix(n, kCols, random), dy = GaussianMatrix(m, kCols, random);
    std::vector<Matrix> results = {q, q, k, k};
    Matrix log_sums(m, kHeads);
    std::vector<float> workspace(AttentionPass::WorkspaceFloats(queries[0], keys[0], kCols, kHeads), NAN);
    const AttentionPass pass{kHeads,     chunk,
                             past,       0,
                             query_rows, key_rows,
                             {q, k, v},  results[0],
                             log_sums,   workspace.data(),
                             dy,         {results[1], results[2], results[3]}};
    fused ? device.Attend(pass) : device.Device::Attend(pass);
    fused ? device.AttendBackward(pass) : device.Device::AttendBackward(pass);
    return results;
  }

  std::vector<int> queries, keys;
  int chunk = 0, past = -1;
};

TEST(FusedAttention, IsTheComposedOneOverSeveralBlocksOfKeysInEitherPrecision) {
  for (const Attended& attended :
       {Attended{{201, 7, 1}, {601, 1, 289}}, {{610, 40}, {610, 40}, 1}, {{610, 3}, {610, 3}, 50, 1}}) {
    CpuDevice plain(1);
    const std::vector<Matrix> expected = attended.Run(plain, false);
    for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
      for (const Precision precision : {Precision::kFp32, Precision::kBf16}) {
        if (kernels.lanes == 1 && attended.past < 0) continue;  // It would take seconds.
        CpuDevice one(1, kernels), four(4, kernels);
        one.SetPrecision(precision), four.SetPrecision(precision);
        const std::vector<Matrix> found = attended.Run(one, true);
        for (size_t i = 0; i < found.size(); ++i)
          EXPECT_LT(MaxDifference(found[i], expected[i]), precision == Precision::kFp32 ? 2e-5 : 0.06)
              << kernels.instruction_set << " " << i;
        EXPECT_TRUE(found == attended.Run(four, true));
      }
    }
  }
}

TEST(FusedLayerNorm, IsTheComposedOne) {
  Random random(1, "layer norm");
  const Matrix x = GaussianMatrix(700, 37, random), parameters = GaussianMatrix(2, 37, random),
               given = GaussianMatrix(700, 37, random);
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    CpuDevice device(2, kernels);
    Matrix y[] = {x, x}, dx[] = {x, x}, gradient[] = {parameters, parameters}, dy = given, kept(700, 2);
    device.LayerNorm(1e-5F, parameters, x, y[0], kept);
    device.LayerNormBackward(1e-5F, parameters, x, kept, dy, dx[0], gradient[0]);
    const ConstMatrixView gain = parameters.Rows(0, 1);
    device.Standardize({}, 1e-5F, x, dx[1], kept.Cols(0, 1));
    device.ScaleColumns(gain, parameters.Rows(1, 1), dx[1], y[1]);
    device.ScaleColumnsGradient(dx[1], given, gradient[1]);
    device.ScaleColumns(gain, {}, given, dy);
    device.StandardizeBackward({}, dx[1], kept.Cols(0, 1), dy, dx[1]);
    EXPECT_LT(MaxDifference(y[0], y[1]), 1e-5);
    EXPECT_LT(MaxDifference(dx[0], dx[1]), 1e-5);
    EXPECT_LT(MaxDifference(gradient[0], gradient[1]), 1e-4);
  }
}

}  // namespace
}  // namespace jebena

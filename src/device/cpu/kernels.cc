#include "device/cpu/kernels.h"

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/random.h"
#include "base/text.h"
#include "device/cpu/extensions.h"
#include "device/cpu/transpose.h"
#include "matrix/int8_matrix.h"

// The kernels keep vectors in arrays, which sizeless vector types forbid. The other sets gain nothing here.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/kernels.cc"
// clang-format off
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace jebena::cpu::HWY_NAMESPACE {

#include "device/cpu/lanes.inc"
// The rest build on lanes.inc.
#include "device/cpu/denominator.inc"
#include "device/cpu/elementwise.inc"
#include "device/cpu/formulas.inc"
#include "device/cpu/gemm.inc"
#include "device/cpu/layers.inc"
#include "device/cpu/mdlstm.inc"
#include "device/cpu/paths.inc"
#include "device/cpu/peephole.inc"
#include "device/cpu/sparse_gemm.inc"
#include "device/cpu/transformer.inc"
// These build on gemm.inc.
#include "device/cpu/amx.inc"
#include "device/cpu/bf16.inc"
#include "device/cpu/int8.inc"

Kernels Table() {
  return {.instruction_set = hwy::TargetName(HWY_TARGET),
          .lanes = kLanes,
          .own_gemm = kLanes >= 8,
          .panel_width = kPanelWidth,
          .fp32 = {"fp32", 1, 1, false, CopyAlong, CopyAcross, MultiplyStrip<Floats>, Spin<Floats>},
          .bf16_multipliers = Bf16Multipliers,
          .int8_multipliers = Int8Multipliers,
          .round_to_bytes = RoundToBytes,
          .transpose = TransposeWords,
          .gather = GatherRows,
          .scatter = ScatterRows,
          .multiply_vector = MultiplyVector,
          .multiply_rows = MultiplyRows,
          .add = AddScaled,
          .multiply = MultiplyElements,
          .sum_squares = SumSquares,
          .sum_moments = SumMoments,
          .sum_gradients = SumGradients,
          .map_columns = MapColumns,
          .map_columns_backward = MapColumnsBackward,
          .log_softmax = LogSoftmax,
          .log_softmax_backward = LogSoftmaxBackward,
          .normalize_rows = NormalizeRows,
          .normalize_rows_backward = NormalizeRowsBackward,
          .softmax = Softmax,
          .softmax_backward = SoftmaxBackward,
          .weigh_keys = WeighKeys,
          .weigh_keys_backward = WeighKeysBackward,
          .layer_norm = LayerNorm,
          .layer_norm_backward = LayerNormBackward,
          .denominator = Denominator,
          .map = MapFormula,
          .map_backward = MapFormulaBackward,
          .drop_elements = DropElements,
          .sum_row = SumRow,
          .mix_row = MixRow,
          .sum_rows = SumScaledRows,
          .pool = Pool,
          .pool_backward = PoolBackward,
          .filter = Filter,
          .filter_gradient = FilterGradient,
          .lstm_cells = LstmCells,
          .lstm_cells_backward = LstmCellsBackward,
          .peephole_cells = PeepholeCells,
          .peephole_cells_backward = PeepholeCellsBackward,
          .sweep_mdlstm = SweepMdlstm,
          .sweep_mdlstm_backward = SweepMdlstmBackward,
          .descend = Descend,
          .log_sum_over_arcs = LogSumOverArcs,
          .count_arcs = CountArcs,
          .exp_of_sums = ExpOfSums,
          .exponentiate = Exponentiate,
          .multiply_sparse = kLanes == 8 ? MultiplySparse : nullptr};
}

}  // namespace jebena::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jebena::cpu {

HWY_EXPORT(Table);

std::vector<Kernels> AvailableKernels() {
  static const std::vector<Kernels> kAvailable = [] {
    std::vector<Kernels> tables;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::GetChosenTarget().Update(target);
      tables.push_back(HWY_DYNAMIC_DISPATCH(Table)());
    }
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    return tables;
  }();
  return kAvailable;
}

Kernels ChooseKernels() {
  const std::vector<Kernels> available = AvailableKernels();
  Kernels chosen = available.front();
  if (const char* wanted = std::getenv("JEBENA_SIMD")) {
    std::vector<std::string> names;
    for (const Kernels& kernels : available) names.emplace_back(kernels.instruction_set);
    const size_t place = std::ranges::find(names, wanted) - names.begin();
    if (place == names.size()) Fail("JEBENA_SIMD={}: this CPU offers {}", wanted, Join(names, ", "));
    chosen = available[place];
  }
  if (const char* wanted = std::getenv("JEBENA_GEMM")) {
    chosen.own_gemm = std::strcmp(wanted, "own") == 0;
    if (!chosen.own_gemm && std::strcmp(wanted, "openblas") != 0) Fail("JEBENA_GEMM must be own or openblas");
  }
  return chosen;
}

}  // namespace jebena::cpu
#endif

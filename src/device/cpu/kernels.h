// The inner loops of the CPU device. kernels.cc compiles them once per instruction set. Each works on one
// thread's tile.
#pragma once

#include <string>
#include <vector>

#include "device/sequence_operands.h"

namespace jebena::cpu {

// The packed operands of a product. A strip of op(a) has kStripRows rows and at most kMaxDepth columns, and
// is stored as it lies in a. Its strides are odd numbers of cache lines, so that rows fall into different
// sets.
constexpr int kStripRows = 96, kMaxDepth = 320;
constexpr int kStripStride = 336, kTransposedStripStride = 112;
constexpr int kStripFloats = kMaxDepth * kTransposedStripStride;
static_assert(kStripFloats >= kStripRows * kStripStride);

constexpr int Pieces(int total, int largest) { return (total + largest - 1) / largest; }

// Memory that will soon be read, as the starts of pairs of cache lines. A product fetches them bit by bit, in
// the shadow of its arithmetic.
using Ahead = std::span<const float* const>;
constexpr int kAheadFloats = 32;

inline void AddAhead(ConstMatrixView source, std::vector<const float*>& ahead) {
  constexpr int kLineFloats = kAheadFloats / 2;
  const bool aligned =
      (reinterpret_cast<uintptr_t>(source.data()) / sizeof(float) | source.stride()) % kLineFloats == 0;
  const int rows = source.stride() == 0 ? 1 : source.rows();
  const int pairs = Pieces(source.cols() + (aligned ? 0 : kLineFloats - 1), kAheadFloats);
  ahead.resize(ahead.size() + static_cast<size_t>(rows) * pairs);
  auto next = ahead.end() - ptrdiff_t{rows} * pairs;
  for (int r = 0; r < rows; ++r) {
    for (ptrdiff_t pair = 0; pair < pairs; ++pair) *next++ = source.RowData(r) + pair * kAheadFloats;
  }
}

// y = r * scale + offset going forwards; dr = dy * scale + r * slope + offset going backwards.
struct ColumnMap {
  bool rectify;
  const float *scale, *offset, *slope, *repair;
};

// Up to `lanes` sequences of the denominator: frame t of the first is row t * row_step of `scores`.
struct DenominatorGroup {
  const DenominatorGraph* graph;
  float leak;
  int sequences, frames, row_step;
  ConstMatrixView scores;
  float scale;
  MatrixView gradient;
  float* workspace;
  double* log_probabilities;
};

inline size_t DenominatorWorkspaceFloats(const DenominatorGraph& graph, size_t frames, int lanes) {
  return ((frames + 3) * graph.num_states() + (frames + 1) * (graph.num_pdfs + 1)) * lanes;
}

// Packs the transpose of `source`, whose first row is column `col` of the panels.
void PackTransposed(ConstMatrixView source, int col, float* panels, size_t panel_step, int width);

struct ScaledRow {
  const float* values;
  float factor;
};

struct RowSums {
  float plain, product;
};

// Some units of one sequence at one step. `previous_cells` is null at its first.
struct LstmRow {
  int units, gate_step;
  float* gates;
  const float* previous_cells;
  float *cells, *output;
};

// One direction of an MDLSTM over one band.
struct MdlstmSweep {
  // So many rows of dz are collected for each product into the gradient.
  static constexpr int kHeldRows = 128;

  const DiagonalScan* scan;
  std::span<const DiagonalScan::Diagonal> band;
  const int* rows;  // Of x and dy, by place.
  int dim;
  ConstMatrixView x, dy;
  const float* panels;  // The weights, transposed for the forward pass.
  MatrixView state;     // By place: [i f lambda o g c h].
  float* zeros;         // The state of a missing neighbour.
  MatrixView gradient;
  MatrixView inputs, gates, input_gradients, carries;  // The thread's scratch space.
};

// The arcs at one side of each state: row k has the k-th of every state, or an impossible one.
constexpr int kStateAlignment = 8;
struct Fan {
  BasicMatrix<int64_t> others;
  DoubleMatrix log_weights;
};

struct Kernels {
  const char* instruction_set;
  int lanes;
  // Whether multiply_strip is known to beat OpenBLAS here.
  bool own_gemm;
  // op(b) is packed as panels of this many columns, each stored row by row.
  int panel_width;

  void (*copy)(ConstMatrixView source, MatrixView target);
  // Packs `source`, whose first column is column `col` of the panels, which lie `panel_step` apart.
  void (*pack_panels)(ConstMatrixView source, int col, float* panels, size_t panel_step);
  // c = alpha a b' + beta c, for one row of each of a and c.
  void (*multiply_vector)(float alpha, const float* a, ConstMatrixView b, float beta, float* c);
  void (*multiply_tiles)(float alpha, const float* strip, bool transposed, const float* panels, int depth,
                         float beta, MatrixView c, Ahead ahead);
  void multiply_strip(float alpha, const float* strip, bool transposed, const float* panels, int depth,
                      float beta, MatrixView c, Ahead ahead = {}) const {
    multiply_tiles(alpha, strip, transposed, panels, depth, beta, c, ahead);
  }
  // The same for rows of a that are read where they lie. Their number is a multiple of 24.
  void (*multiply_rows)(float alpha, ConstMatrixView a, const float* panels, float beta, MatrixView c,
                        Ahead ahead);
  // Runs at the peak rate, and returns the number of operations.
  double (*multiply_add_in_registers)(int rounds);

  void (*add)(float alpha, ConstMatrixView x, float beta, MatrixView y);
  void (*multiply)(ConstMatrixView x, ConstMatrixView mask, MatrixView y);
  double (*sum_squares)(ConstMatrixView x);
  // Rows of `sums`: the column sums of r, r * r and [r > 0]; or of dy and dy * r.
  void (*sum_moments)(bool rectify, ConstMatrixView x, MatrixView sums);
  void (*sum_gradients)(bool rectify, ConstMatrixView x, ConstMatrixView dy, MatrixView sums);
  void (*map_columns)(const ColumnMap& map, ConstMatrixView x, ConstMatrixView bypass, float bypass_scale,
                      MatrixView y);
  void (*map_columns_backward)(const ColumnMap& map, ConstMatrixView x, ConstMatrixView dy, MatrixView dx);
  void (*log_softmax)(ConstMatrixView x, MatrixView y);
  void (*log_softmax_backward)(ConstMatrixView y, ConstMatrixView dy, MatrixView dx);
  void (*normalize_rows)(float target_rms, ConstMatrixView x, MatrixView y);
  void (*normalize_rows_backward)(float target_rms, ConstMatrixView x, ConstMatrixView dy, MatrixView dx);
  void (*softmax)(float scale, ColumnRange range, std::span<float> row);
  void (*softmax_backward)(float scale, ConstMatrixView y, MatrixView gradient);
  void (*denominator)(const DenominatorGroup& group);

  void (*map)(Formula formula, ConstMatrixView x, ConstMatrixView z, MatrixView y);
  void (*map_backward)(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z,
                       ConstMatrixView dy, MatrixView gradient);
  void (*drop_elements)(float proportion, uint64_t key, int first_row, ConstMatrixView x, MatrixView y);
  // The sums of a and of a * b.
  RowSums (*sum_row)(const float* a, const float* b, int cols);
  // out = alpha a + beta b + gamma.
  void (*mix_row)(float alpha, const float* a, float beta, const float* b, float gamma, float* out, int cols);
  void (*sum_rows)(std::span<const ScaledRow> rows, float* out, int cols);
  void (*pool)(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners);
  void (*pool_backward)(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx);
  void (*filter)(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
                 MatrixView y);
  // Adds to `sums`.
  void (*filter_gradient)(TapTable sources, ConstMatrixView x, ConstMatrixView dy, MatrixView sums);
  void (*lstm_cells)(const LstmRow& row);
  void (*lstm_cells_backward)(const LstmRow& row, float* carry);
  void (*sweep_mdlstm)(const MdlstmSweep& sweep);
  void (*sweep_mdlstm_backward)(const MdlstmSweep& sweep);
  void (*descend)(Descent descent, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w);

  // Over the arcs of each state, with a = weight + values[other end]: log sum exp(a); counts += exp(a + own).
  void (*log_sum_over_arcs)(const Fan& fan, const double* values, double* sums);
  void (*count_arcs)(const Fan& fan, const double* values, const double* own, DoubleMatrixView counts);
  void (*exp_of_sums)(const double* a, const double* b, double* result, int states);
  void (*exponentiate)(std::span<float> values);

  // As multiply_rows, for up to a strip of rows, skipping their zeros. Null unless that is known to pay here.
  void (*multiply_sparse)(float alpha, ConstMatrixView a, const float* panels, float beta, MatrixView c,
                          Ahead ahead);
};

// For every instruction set that this CPU has, the best first.
std::vector<Kernels> AvailableKernels();
// The best; or those that JEBENA_SIMD names. JEBENA_GEMM=openblas or own overrides `own_gemm`.
Kernels ChooseKernels();

}  // namespace jebena::cpu

// The inner loops of the CPU device. kernels.cc compiles them once per instruction set. Each works on one
// thread's tile.
#pragma once

#include <string>
#include <vector>

#include "device/sequence_operands.h"

namespace jebena {
class Int8Matrix;
}

namespace jebena::cpu {

// The packed operands of a product are made of 32-bit words, each a float or a few narrower numbers that are
// neighbours in depth. A strip of op(a) has kStripRows rows of at most kMaxDepth words, and is stored as it
// lies in a. Its strides are odd numbers of cache lines, so that rows fall into different sets.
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

// Words in panels of `width` columns, which lie `step` apart and are each stored row by row.
struct Panels {
  float* At(int row, int col) const {
    return data + col / width * step + ptrdiff_t{row} * width + col % width;
  }

  float* data;
  int width;
  ptrdiff_t step;
};
constexpr int kWidestPanel = 48;  // A multiple of every width.

// One way to multiply.
struct Multiplier {
  // For a depth of so many terms.
  int Words(int depth) const { return Pieces(depth, unit) * unit / terms; }
  int most_depth() const { return kMaxDepth * terms; }

  const char* name;
  int terms;  // In a word.
  int unit;   // A depth is filled up to a multiple of this, with zeros.
  bool is_emulated;
  // The rows of `source` run along the depth, from the term `first` of rows of words.
  void (*pack_along)(ConstMatrixView source, int first, float* words, ptrdiff_t stride);
  // The rows of `source` are the terms from `first` on, of the columns from `col` on.
  void (*pack_across)(ConstMatrixView source, int first, int col, const Panels& panels);
  // c = alpha strip panels + beta c.
  void (*multiply)(float alpha, const float* strip, bool transposed, const float* panels, int words,
                   float beta, MatrixView c, Ahead ahead);
  // Runs at the peak rate, and returns the number of operations.
  double (*spin)(int rounds);
};

// A part of a row of x, rounded to bytes, with their scale and their sum.
struct Int8Slice {
  // A few columns of a transformer are far larger than the rest, and coarsen only their own slice.
  static constexpr int kDepth = 128;

  int8_t bytes[kDepth];
  float scale;
  int32_t sum;
};

// y = x W' + b, for the rows of W from `first` on, which is a multiple of kWidestPanel.
struct Int8Multiplier {
  const char* name;
  void (*multiply)(View<const Int8Slice> x, const Int8Matrix& weights, int first, MatrixView y);
};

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
  // Whether our product in fp32 is known to beat OpenBLAS here.
  bool own_gemm;
  // op(b) is packed as panels of this many columns, each stored row by row.
  int panel_width;

  Multiplier fp32;
  // Those that this CPU runs, the best first.
  std::vector<Multiplier> (*bf16_multipliers)();
  std::vector<Int8Multiplier> (*int8_multipliers)();
  void (*round_to_bytes)(std::span<const float> values, Int8Slice& slice);

  // Moves bits, so it serves for words.
  void (*transpose)(ConstMatrixView source, MatrixView target);
  void (*gather)(ConstMatrixView source, std::span<const int> rows, MatrixView target);
  void (*scatter)(ConstMatrixView source, std::span<const int> rows, MatrixView target);
  // c = alpha a b' + beta c, for one row of each of a and c.
  void (*multiply_vector)(float alpha, const float* a, ConstMatrixView b, float beta, float* c);
  // As fp32.multiply, for rows of a that are read where they lie. Their number is a multiple of 24.
  void (*multiply_rows)(float alpha, ConstMatrixView a, const float* panels, float beta, MatrixView c,
                        Ahead ahead);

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
  // A row of scores becomes weights, which are 0 beside the range. See attention.cc.
  void (*weigh_keys)(float scale, ColumnRange range, std::span<float> row, float& top, float& sum,
                     std::span<float> y);
  // So too, and dP becomes dS.
  void (*weigh_keys_backward)(float scale, ColumnRange range, float log_sum, float mean, std::span<float> row,
                              std::span<float> gradient);
  // `kept` has each row's mean and factor. The two rows of `sums` are added to.
  void (*layer_norm)(float epsilon, ConstMatrixView parameters, ConstMatrixView x, MatrixView y,
                     MatrixView kept);
  void (*layer_norm_backward)(const float* gain, ConstMatrixView x, ConstMatrixView kept, ConstMatrixView dy,
                              MatrixView dx, MatrixView sums);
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
  void (*peephole_cells)(const PeepholeStep& step, int row);
  void (*peephole_cells_backward)(const PeepholeStep& step, int row);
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

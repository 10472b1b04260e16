// The arguments of the device operations that take more than a few matrices.
#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "device/formula.h"
#include "device/stored_view.h"

namespace jebena {

constexpr int kNoRow = -1;

// A piece of a larger matrix, and where its corner lies in that matrix.
struct Block {
  int rows() const { return picks.empty() ? view.rows() : static_cast<int>(picks.size()); }

  ConstMatrixView view;
  int row = 0, col = 0;
  // For Gemm and Combine only: the piece is these rows of the view, with zeros for kNoRow. The list is on the
  // host.
  std::span<const int> picks = {};
};

// A matrix that is covered exactly by blocks stored elsewhere. Spliced frames are one, so splicing copies
// nothing.
class BlockMatrix {
 public:
  BlockMatrix(int rows, int cols, std::span<const Block> blocks)
      : rows_(rows), cols_(cols), blocks_(blocks) {}
  template <class T>
  BlockMatrix(View<T> whole) : rows_(whole.rows()), cols_(whole.cols()), whole_{whole} {}  // NOLINT
  // For Gemm only. Halves have no blocks, and may take in their column of ones.
  template <class T>
  BlockMatrix(const Stored<T>& whole, bool with_ones = false)  // NOLINT
      : rows_(whole.rows()), cols_(whole.cols() + with_ones), whole_{whole}, halves_(whole.halves) {}

  int rows() const { return rows_; }
  int cols() const { return cols_; }
  std::span<const Block> blocks() const { return blocks_.empty() ? std::span(&whole_, 1) : blocks_; }
  bool is_rounded() const { return !halves_.empty(); }
  View<const Half> halves() const { return halves_; }

 private:
  int rows_, cols_;
  std::span<const Block> blocks_;
  Block whole_;
  View<const Half> halves_;
};

// Of c = op(a) op(b).
struct GemmOperands {
  BlockMatrix a, b;
  MatrixView c;
};

// ReLU, batch norm and a bypass, each optional, as one operation. Per column, with r = max(x, 0) or x,
//
//   y = s (r - mean) + bypass_scale * bypass,   s = target_rms / sqrt(variance + epsilon).
//
// Where mean and variance come from the n rows themselves, with u = (r - mean) / sqrt(variance + epsilon),
//
//   dr = s (dy - sum(dy) / n - u sum(u dy) / n).
struct Activation {
  enum Norm { kNoNorm, kBatchMoments, kStoredMoments };
  // The rows of `columns`.
  enum { kMean, kVariance, kActiveShare, kRepair, kColumnRows };

  bool rectify = false;
  Norm norm = kNoNorm;
  float epsilon = 0, target_rms = 1;
  // Whether the forward pass writes the mean, variance and share of positive values of r; if not,
  // batch norm reads the first two. The backward pass adds kRepair to dx.
  bool measure = false;
  MatrixView columns;
  std::span<const Block> bypass;  // Whole rows.
  float bypass_scale = 0;
};

// The denominator of LF-MMI: an HMM whose states are all final, which may also jump from anywhere to
// state i with probability leak * start[i].
struct DenominatorGraph {
  struct Arc {
    int other_state;
    int pdf;
    float probability;
  };
  // The arcs of state i are arcs[first[i]] to arcs[first[i + 1] - 1].
  struct Adjacency {
    std::vector<int> first;
    std::vector<Arc> arcs;
  };

  int num_states() const { return static_cast<int>(start.size()); }

  Adjacency incoming, outgoing;
  std::vector<float> start;
  int num_pdfs = 0;
};

// An acyclic acceptor whose arcs each take their score from one element of a matrix. State 0 is the start,
// arcs lead to higher states, and they are sorted by the state that they leave.
struct Trellis {
  struct Arc {
    int from, to;
    int row, col;
    float log_weight;
  };

  std::vector<Arc> arcs;
  std::vector<float> final_log_weights;     // Per state; -infinity if it is not final.
  std::shared_ptr<const void> tables = {};  // Of Device::Prepare.
};

// Y = diag(of_a) A + diag(of_b) B, in double precision. The factors are on the host.
struct BlendedRows {
  // The host makes so many columns at a time.
  static constexpr int kColumns = 64;

  ConstMatrixView a;
  MatrixView b;
  std::span<const double> of_a, of_b;
  DoubleMatrixView workspace;  // On the host: twice the rows, by kColumns.
};

// One update of parameters w from a gradient g; optim/descent.cc has the rules.
//
//   g = scale g + decay w,   m = first_keep m + first_take g,   v = second_keep v + (1 - second_keep) g^2
//   w = shrink w - rate (m + ahead g) / (second_scale sqrt(v) + epsilon)
//
// Without v there is no division, and without m, g stands for it.
struct Descent {
  float scale = 1, decay = 0, shrink = 1, rate = 0;
  float first_keep = 0, first_take = 1, second_keep = 0, second_scale = 1, epsilon = 0;
  float ahead = 0;
};

}  // namespace jebena

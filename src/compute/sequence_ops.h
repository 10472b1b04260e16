// The part of the device seam that only networks over whole sequences use. The rules of Device hold; tables
// of integers and acceptors are on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/image_grid.h"

namespace jebena {

struct ElementFunction {
  enum Kind { kClip, kTanh, kSigmoid };

  Kind kind = kClip;
  float lower = 0, upper = INFINITY;  // Of kClip.
};

// Which rows a sliding window covers: at tap k, row r of one matrix meets row table(k, r) of the other, or
// kNoRow.
using TapTable = View<const int>;

// Where rows go: to those of a view, or to the ones that a list on the host picks, but for kNoRow.
struct Target {
  MatrixView view;
  std::span<const int> picks = {};
};

// The rows of one time step. They are those of the first sequences.
struct StepRows {
  int first, sequences;
};

// With z the gates' input from below, in the order i f g o, and states that start at zero,
//
//   [i f g o] = [sigmoid sigmoid tanh sigmoid](z + U h'),   c = f c' + i g,   h = o tanh(c).
struct LstmPass {
  ConstMatrixView recurrent;        // U.
  std::span<const StepRows> steps;  // In the order of the recurrence.
  MatrixView gates;                 // z; the forward pass leaves [i f g o], and the backward pass dz.
  MatrixView cells;
};

// Four scans of each image, one from each corner, with the mean of their h as the output. In the first, with
// ^ for the pixel above and < for the one before, both zero outside the image,
//
//   [i f lambda o g] = [sigmoid sigmoid sigmoid sigmoid tanh](W x + b + U h^ + V h<)
//   c = i g + f (lambda c^ + (1 - lambda) c<),   h = o tanh(c).
struct MdlstmPass {
  static constexpr int kGates = 5;
  // Room for the gates, c and h, and later for the derivative by x.
  static int StateCols(int input_dim, int dim) { return std::max((kGates + 2) * dim, input_dim); }
  int dim() const { return parameters.rows() / (DiagonalScan::kDirections * kGates); }

  ConstMatrixView parameters;  // [W b U V], by direction and then by gate.
  const ImageGrid* grid;
  MatrixView state;  // A row for each direction of each pixel, in an order that is the device's own.
};

// Rows that share their mean and variance. With no table, each row is alone.
struct RowGroups {
  std::span<const int> of_row;
  int count = 0;
};

// An acceptor whose paths take one state a frame, and there add the score of the state's label.
struct Acceptor {
  static constexpr float kImpossible = -1e30F;
  struct State {
    int label;
    float start = kImpossible, final = kImpossible;  // Log weights.
  };
  struct Arc {
    int from, to;
    float log_weight = 0;
  };

  std::vector<State> states;
  std::vector<Arc> arcs;
};

struct PathSum {
  const Acceptor* acceptor;
  std::span<const int> rows;  // Of the scores, by frame.
  float scale;                // For the gradient.
  bool count_arcs = false;

  double log_sum = 0;
  std::vector<double> arc_counts = {};  // How often a path takes each arc, on average.
};

// One update of parameters w from a gradient g; nnet/gradient_descent.h has the rules.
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

class SequenceOps {
 public:
  virtual void Apply(const ElementFunction& function, ConstMatrixView x, MatrixView y) = 0;
  virtual void ApplyBackward(const ElementFunction& function, ConstMatrixView y, ConstMatrixView dy,
                             MatrixView dx) = 0;
  // y = a sigmoid(b), where x = [a b].
  virtual void Gate(ConstMatrixView x, MatrixView y) = 0;
  virtual void GateBackward(ConstMatrixView x, ConstMatrixView dy, MatrixView dx) = 0;
  // Zeroes a share of the elements, chosen by the key and their place, and scales the rest up to match.
  virtual void DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) = 0;

  // y = (x - mean) * factor, with factor = 1 / sqrt(variance + epsilon) kept in a column.
  virtual void Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                           MatrixView factors) = 0;
  virtual void StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                                   ConstMatrixView dy, MatrixView dx) = 0;
  // y = x * gain + offset. Those are rows that repeat along the rows of x; the offset may be empty.
  virtual void ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x,
                            MatrixView y) = 0;
  // The two rows of `gradient` are the derivatives by that gain and offset.
  virtual void ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) = 0;
  // Row by row, w = gain v / |v|. The backward pass turns the derivative by w into that by v.
  virtual void NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) = 0;
  virtual void NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                        MatrixView gain_gradient) = 0;

  // Output i is the sum over k of factors(i, k) times input k. The factors are on the host.
  virtual void Combine(ConstMatrixView factors, std::span<const Block> inputs,
                       std::span<const Target> outputs) = 0;

  // The largest value under the window, with its tap in `winners`; or if that is empty the mean, in which
  // padding counts as zero. The backward pass takes the table from rows of x to rows of y.
  virtual void Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) = 0;
  virtual void PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) = 0;

  virtual void Lstm(const LstmPass& pass, MatrixView h) = 0;
  // dh is lost.
  virtual void LstmBackward(const LstmPass& pass, MatrixView dh) = 0;

  virtual void Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) = 0;
  // Overwrites the gradient of the parameters, and dx unless that is empty. The state is lost.
  virtual void MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                              MatrixView gradient) = 0;

  // Forward-backward, in logs of double precision. No two sums of a call may share a row. Unless `gradient`
  // is empty, each adds its scale times the derivative of its log_sum.
  virtual void SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) = 0;

  virtual void Descend(const Descent& descent, ConstMatrixView g, MatrixView m, MatrixView v,
                       MatrixView w) = 0;

 protected:
  ~SequenceOps() = default;
};

}  // namespace jebena

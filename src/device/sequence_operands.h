// The arguments of the device operations that go along sequences and over images.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/image_grid.h"

namespace jebena {

// Columns from `first` up to `end`.
struct ColumnRange {
  int first, end;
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
  int given_steps = 0;  // Going forward, so many have their c and h already.
};

// A time step of Kaldi's LSTM, after its products. With z the gates' inputs in the order i f g o, and masks
// k,
//
//   i = sigmoid(z + w_i c'),   f = sigmoid(z + w_f c'),   g = tanh(z),   c = cell_scale (k_f f c' + k_i i g),
//   o = sigmoid(z + w_o c),    h = tanh(c),               m = k_o o h.
//
// Going back, each of the five adds its `repair` times 2 sigmoid - 1, or times tanh, to the derivative by its
// input. That pushes a saturated unit back.
struct PeepholeStep {
  static constexpr int kGates = 4, kSquashes = 5, kPeepholes = 3;

  ConstMatrixView peepholes;  // The rows w_i, w_f and w_o.
  ConstMatrixView repair;     // One row of five blocks.
  ConstMatrixView previous;   // c'.
  ConstMatrixView masks;      // [k_i k_f k_o]. If empty, each is `kept_share`.
  float kept_share, cell_scale;
  MatrixView gates;   // Five blocks: z; the forward pass leaves [i f g o h], and the backward pass dz.
  MatrixView cells;   // c. The backward pass turns the derivative by c into that by c'.
  MatrixView output;  // m, or the derivative by it.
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

}  // namespace jebena

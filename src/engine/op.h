// What the engine asks of an op. An op is immutable; what belongs to one shape of batch lives in its Pass.
#pragma once

#include <memory>

#include "engine/gradients.h"
#include "engine/onnx_graph.h"
#include "engine/row_layout.h"
#include "engine/time_map.h"

namespace jebena {

enum class Mode {
  kInference,        // Batch norm uses its stored statistics.
  kBatchStatistics,  // Batch norm measures the batch.
  kTraining,         // So too; dropout acts, and there is a backward pass.
};

// Of a tensor, for one batch.
struct Shape {
  int rows() const { return layout.rows(); }
  // By place in the request.
  std::vector<std::vector<int>> RowsBySequence() const;

  RowLayout layout;
  int cols = 0;
  std::vector<int> heights = {};  // By sequence; 1 unless it is an image.
  std::vector<int> order = {};    // The place in the request of each sequence; empty if that is the same.
  bool has_gradient = false;
};

// What the planner must provide.
struct Needs {
  bool keeps_inputs = false, keeps_output = false;  // For the backward pass to read.
  int kept_rows = 0, kept_cols = 0;                 // A matrix of its own, from one pass to the other.
  size_t temporary = 0;                             // Floats, within a pass.
  int ones = 0;                                     // Rows of Pass::ones.
  int64_t products = 0;     // The multiplications in the forward pass's matrix products.
  bool rounds = true;       // Whether those follow Device::precision.
  int64_t more_floats = 0;  // That the forward pass goes over, beside all that is named here.
  int64_t table_bytes = 0;  // On the host.
  // What may be stored in bf16: those that it would round anyway, and those that it can write so.
  struct Halves {
    bool takes_inputs = false, takes_dy = false, gives_y = false, gives_dx = false;
  } halves = {};
};

// A rectangle of a tensor, and its place in the matrix that an op's terms make up.
struct Link {
  int value;
  int source_row, source_col;
  int row, col;
  int rows, cols;
  float scale;
};

// Rows of a source's gradient that all receive from the same links. Going backwards, the first op to reach a
// gradient overwrites it, and the others add.
struct Band {
  StoredView gradient;
  float beta;
  std::vector<Link> links;  // Cut to the band's rows.
};

// An op bound to memory. A backward pass overwrites the gradients of its inputs, unless they are empty, and
// may destroy dy.
struct Pass {
  struct Input {
    const Shape* shape;
    StoredView data, gradient;
    std::span<const int> indices;  // Of an index tensor, on the host, in place of the data.
  };

  struct Weights {
    int parameter;
    ConstMatrixView values;
  };

  void AddParameter(int number, ConstMatrixView values) {
    if (parameters.empty()) parameter = number, weights = values;
    parameters.push_back({number, values});
  }
  // Tables that the op makes at its first pass: T(pass, arguments...), the same T each time.
  template <class T, class... Arguments>
  T& State(const Arguments&... arguments) {
    if (!state) state = std::make_shared<T>(*this, arguments...);
    return *static_cast<T*>(state.get());
  }
  Block Ones(int rows, int col) const { return {ones.Rows(0, rows), 0, col}; }
  // The backward pass of terms that were added to the output.
  void AddToBands() const;

  Device& device;
  Mode mode;
  bool goes_back;        // Whether Backward may be called.
  const Random& random;  // Of the last forward pass.
  const Shape& shape;
  StoredView y, dy;
  std::vector<Input> inputs = {};
  StoredView x = {}, dx = {};  // Of the first input. A term that is rounded is in x.

  // Of the terms: a block for each link, and the bands of their gradients.
  std::span<const Link> links = {};
  std::vector<Block> blocks = {};
  std::vector<Band> bands = {};

  std::vector<Weights> parameters = {};
  int parameter = -1;  // The first, as is `weights`.
  ConstMatrixView weights = {};
  bool learns = false;  // Whether any has a gradient.

  MatrixView kept = {};
  float *temporary = nullptr, *backward_temporary = nullptr;
  ConstMatrixView ones = {};  // A column.
  std::shared_ptr<void> state = {};
  // In a stream: so many rows of y and of `kept` are the last that the pass before left, and are to stay.
  int given_frames = 0;
};

// An op in an ONNX model, whose tensors are [batch, frames, columns].
struct OnnxCall {
  OnnxGraph& graph;
  std::vector<OnnxGraph::Value> inputs;
  int input_cols, cols;
  ConstMatrixView weights;
};

class Op {
 public:
  // Where the op stands in a plan. It has no inputs there if it has taken terms in their place.
  struct Site {
    std::vector<const Shape*> inputs;
    const Shape& output;
    std::span<const Link> links;
    bool learns;
    int64_t halves_from = kNoHalves;
  };

  virtual ~Op() = default;

  virtual const char* name() const = 0;
  virtual TimeMap time_map() const { return {}; }
  virtual Needs NeedsAt(const Site& /*site*/) const { return {}; }

  virtual void Forward(Pass& pass) const = 0;
  // Gives the bits of the last forward pass, from what that kept.
  virtual void Recompute(Pass& pass) const { Forward(pass); }
  virtual void Backward(Pass& pass, Gradients& gradients) const = 0;
  // Adds what the last forward pass measured to the running means. The device has synchronised.
  virtual void RecordStatistics(Pass& /*pass*/) const {}
  // As it acts in inference.
  virtual OnnxGraph::Value ToOnnx(const OnnxCall& /*call*/) const {
    Fail("ONNX has no operator for its {}", name());
  }

  virtual bool takes_indices() const { return false; }
  // Whether it can go forward with its parameter packed as bytes.
  virtual bool takes_int8() const { return false; }
  // Whether its output depends on the shape of its input alone.
  virtual bool is_constant() const { return false; }

  // For the rewrites of engine/rewrite.h.
  virtual bool IsIdentity(Mode /*mode*/) const { return false; }
  // One op that does `first` and then this; null if there is none.
  virtual std::shared_ptr<const Op> After(const Op& /*first*/) const { return nullptr; }
  // Whether it reads its input as terms, in place and side by side.
  virtual bool reads_terms() const { return false; }
  // Whether it can add a term to its output.
  virtual bool adds_a_term() const { return false; }
};

// The same values in rows of another length, such as one for each height of each frame.
inline MatrixView InRowsOf(int cols, MatrixView matrix) {
  if (matrix.empty()) return matrix;
  return {matrix.data(), static_cast<int>(int64_t{matrix.rows()} * matrix.cols() / cols), cols};
}

}  // namespace jebena

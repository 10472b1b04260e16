// Training examples ("egs"): a chunk of features with its supervision, or a minibatch of such chunks.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "chain/supervision.h"
#include "matrix/compressed_matrix.h"
#include "matrix/matrix.h"

namespace jebena {

// What a row stands for: sequence n of the minibatch, at input frame t. x is spare, and normally 0.
struct Index {
  int n = 0, t = 0, x = 0;

  bool operator==(const Index&) const = default;
};

// A matrix that stays compressed, if it came so, until its values are wanted.
class StoredMatrix {
 public:
  StoredMatrix() = default;
  StoredMatrix(Matrix matrix) : value_(std::move(matrix)) {}            // NOLINT
  StoredMatrix(CompressedMatrix matrix) : value_(std::move(matrix)) {}  // NOLINT

  int rows() const;
  int cols() const;
  Matrix ToMatrix() const&;
  Matrix ToMatrix() &&;
  // The values without a copy; null if they are compressed.
  const Matrix* full() const { return std::get_if<Matrix>(&value_); }
  void Compress();
  // Rows before the first or past the last repeat it.
  StoredMatrix PaddedRows(int first, int count) const;

  static StoredMatrix Read(Reader& in);
  void Write(Writer& out) const;

 private:
  std::variant<Matrix, CompressedMatrix> value_;
};

// One index for each row. In a minibatch the rows are in order of sequence, then of time.
struct ExampleInput {
  std::string name;
  std::vector<Index> indexes;
  StoredMatrix features;
};

// Row f * num_sequences + n is frame f of sequence n: in order of time, then of sequence. Times are evenly
// spaced.
struct ChainOutput {
  // The frame subsampling factor; 0 if there is one frame only.
  int TimeStep() const;

  std::string name;
  std::vector<Index> indexes;
  Supervision supervision;
  // One for each row, or none.
  std::vector<float> deriv_weights;
};

// Whatever Read returns has passed Check, and has at least one input and one output.
struct ChainExample {
  // Null if there is none of that name.
  const ExampleInput* FindInput(std::string_view name) const;

  // Throws unless indexes, rows, frames and weights agree.
  void Check() const;
  static ChainExample Read(Reader& in);
  void Write(Writer& out) const;

  std::vector<ExampleInput> inputs;
  std::vector<ChainOutput> outputs;
};

// Moves the times of all inputs but "ivector". Outputs move by the nearest multiple of their time step.
void ShiftTimes(int shift, ChainExample& example);

// Drops the frames of "input" beyond the given contexts of the outputs; -1 keeps a side as it is.
void LimitContext(int left, int right, ChainExample& example);

}  // namespace jebena

// A linear map of frames whose result for a frame does not depend on the frames around it. BLAS rounds by the
// number of rows and by a row's place among them, so with it a stream would not get a file's bits.
#pragma once

#include "matrix/matrix.h"

namespace jebena {

class FrameMap {
 public:
  // `weights` has a row for each output.
  explicit FrameMap(ConstMatrixView weights = {});

  int inputs() const { return by_input_.rows(); }
  int outputs() const { return outputs_; }

  // result = frames weights'
  void Apply(ConstMatrixView frames, MatrixView result) const;

 private:
  int outputs_;
  Matrix by_input_;  // The transpose, widened with zeros to whole vectors.
};

}  // namespace jebena

// Convolution along time with 7 products where the plain sum has 16: Winograd's F(4, 4).
//
// Frames are cut into tiles of 4, and the kernel into groups of 4 taps. Each tile of input, with the 3 frames
// after it, and each group are evaluated as polynomials at 7 points j. There the convolution is a product,
//
//   U_j = B_j . x,   V_j = G_j . w,   M_j(tile) = sum over groups g of U_j(tile + g) V_j(g)',   y = A' M,
//
// and the backward pass is the transpose of each step. Rounding errors are about ten times the plain sum's in
// fp32, and in bf16 three and a half times.
#pragma once

#include "engine/op.h"
#include "ops/sliding.h"

namespace jebena {

class Winograd {
 public:
  // Follows from the settings alone, so that a result does not depend on the batch.
  static bool Suits(const Convolution& c);
  static size_t WorkspaceFloats(const Convolution& c, const RowLayout& output);

  // The matrices of the passes have a row for each height of each frame.
  Winograd(const Pass& pass, const Convolution& c);

  void Forward(ConstMatrixView x, ConstMatrixView weights, ConstMatrixView bias, MatrixView y,
               float* workspace);
  // Returns the gradient of the parameters, in the workspace; of [W b], and beyond that unset. An empty x
  // skips that, and dx may be empty too.
  MatrixView Backward(ConstMatrixView x, ConstMatrixView weights, ConstMatrixView dy, MatrixView dx,
                      float* workspace);

 private:
  struct Workspace;

  void TransformOperands(ConstMatrixView x, ConstMatrixView weights, const Workspace& w);
  // [U_j(tile) U_j(tile + 1) ...], and the column of ones where the point carries the bias.
  BlockMatrix Spliced(const Workspace& w, int point);
  void WeightGradient(const Workspace& w);
  void InputGradient(const Workspace& w, MatrixView dx);

  Device& device_;
  const Convolution& c_;
  int groups_, tiles_;
  BasicMatrix<int> input_rows_, output_rows_;  // By place in a tile, then by tile.
  std::vector<std::vector<Block>> spliced_;    // By point.
};

}  // namespace jebena

// The two ways to a product in bf16: our own kernel, which reads the blocks as they lie, and a rounded copy
// for cuBLAS.
#pragma once

#include "cuda/cublas.h"
#include "device/operands.h"

namespace jebena::gpu {

// With zeros below and beside it, up to sizes that suit the tensor cores.
MatrixBuffer<Half> RoundedCopy(Queue& queue, const BlockMatrix& x);

// The arguments of Device::Gemm.
struct Product {
  int depth() const { return op_a ? a.rows() : a.cols(); }

  float alpha;
  BlockMatrix a;
  Transpose op_a;
  BlockMatrix b;
  Transpose op_b;
  float beta;
  MatrixView c;
};

void MultiplyInHalves(Queue& queue, const Cublas& cublas, const Product& product);

}  // namespace jebena::gpu

// The two ways to a product in bf16: our own kernel, which reads the blocks as they lie; and cuBLAS, on
// stored halves or rounded copies.
#pragma once

#include "cuda/cublas.h"
#include "device/operands.h"

namespace jebena::gpu {

// On an H100, cuBLAS and its copies are faster from about a tenth of these multiplications. But they cost the
// host more, which is what bounds a step of such products that is not replayed.
constexpr int64_t kLeastForCublas = 200'000'000;

// Where `halves` is larger than x, it gets zeros.
void RoundInto(Queue& queue, const BlockMatrix& x, View<Half> halves);
// With zeros below and beside it, up to the sizes that cuBLAS's fast kernels want.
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
  StoredView c;
};

void MultiplyInHalves(Queue& queue, const Cublas& cublas, const Product& product);

}  // namespace jebena::gpu

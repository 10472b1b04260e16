// The two ways to a product in bf16: our own kernel, which reads the blocks as they lie, and a rounded copy
// for cuBLAS.
#pragma once

#include "cuda/queue.h"
#include "device/operands.h"
#include "matrix/linalg.h"

namespace jebena::gpu {

// With zeros below and beside it, up to sizes that suit the tensor cores.
MatrixBuffer<Half> RoundedCopy(Queue& queue, const BlockMatrix& x);

bool IsFasterInPlace(const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
                     ConstMatrixView c);
// As Device::Gemm, where that is so.
void MultiplyInPlace(Queue& queue, float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                     Transpose op_b, float beta, MatrixView c);

}  // namespace jebena::gpu

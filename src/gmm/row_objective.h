// What MLLT and fMLLR share. With diagonal covariances, the part of the expected log-likelihood that depends
// on a feature transform W = A or [A b] falls apart by its rows w_i, but for the determinant:
//
//   Q(W) = count log |det A| + sum_i (w_i k_i' - w_i G_i w_i' / 2).
//
// With the other rows fixed, det A is proportional to w_i c', where c is column i of the inverse of A (and 0
// for the offset). The gradient vanishes at w_i = (alpha c + k_i) G_i^-1, where
//
//   alpha^2 c G_i^-1 c' + alpha c G_i^-1 k_i' = count.
//
// So Q is maximised a row at a time (Gales, "Maximum likelihood linear transformations", 1998).
#pragma once

#include <optional>

#include "matrix/matrix.h"

namespace jebena {

struct RowObjective {
  // Of a transform of this shape; cols is rows or rows + 1.
  RowObjective(int rows, int cols);

  // G_i += sum_r weights(r, i) v_r' v_r, where v_r is a row of `vectors`.
  void AddQuadratic(ConstMatrixView vectors, ConstMatrixView weights);
  DoubleMatrix Quadratic(int i) const;
  double Value(const DoubleMatrix& transform, double log_determinant) const;

  double count = 0;
  DoubleMatrix linear;     // A row for each k_i.
  DoubleMatrix quadratic;  // A row for each G_i, packed as a triangle.
};

struct RowOptimum {
  DoubleMatrix transform;
  double gain = 0;  // In Q, over the identity.
  double log_determinant = 0;
};

// Which parts of A may differ from the identity.
enum class FreePart { kAll, kDiagonal, kNone };

// Starts from the identity. Returns nothing if the data leave some direction undetermined.
std::optional<RowOptimum> Maximize(const RowObjective& objective, FreePart part, int sweeps);

DoubleMatrix IdentityTransform(int rows, int cols);

}  // namespace jebena

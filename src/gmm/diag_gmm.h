// A mixture of Gaussians with diagonal covariances.
//
// It is kept, and stored, in the form that is quick to evaluate. With weight w, means m and variances v,
//
//   log w N(x) = constant + sum_d x_d (m_d / v_d - x_d / 2 v_d),
//   constant   = log w - sum_d (log 2 pi v_d + m_d^2 / v_d) / 2.
#pragma once

#include <span>
#include <vector>

#include "base/encoding.h"
#include "matrix/matrix.h"

namespace jebena {

// A component in the form that is easy to change.
struct Gaussian {
  double weight = 1;
  std::vector<double> mean, variance;
};

class DiagGmm {
 public:
  // The weights are taken as they are. Throws if a parameter is not finite.
  explicit DiagGmm(const std::vector<Gaussian>& components);
  static DiagGmm Read(Reader& in);
  void Write(Writer& out) const;

  int size() const { return inverse_variances_.rows(); }
  int dim() const { return inverse_variances_.cols(); }
  std::vector<Gaussian> Components() const;

  std::span<const float> constants() const { return constants_; }
  const Matrix& means_over_variances() const { return means_over_variances_; }
  const Matrix& inverse_variances() const { return inverse_variances_; }

 private:
  DiagGmm() = default;
  void Check() const;
  void ComputeConstants();

  std::vector<float> constants_, weights_;
  Matrix means_over_variances_, inverse_variances_;
};

}  // namespace jebena

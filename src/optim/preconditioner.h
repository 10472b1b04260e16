// The online natural gradient of Povey, Zhang and Khudanpur (arXiv 1410.7455), for one side of a weight
// matrix.
//
// The covariance of the rows of X (N by D) is tracked as F = R' diag(d) R + rho I, where R has r orthonormal
// rows. Up to a factor, the inverse of F + alpha tr(F) / D I is
//
//   P = I - W'W,   W = diag(e)^(1/2) R,   e_i = d_i / (d_i + beta),   beta = rho (1 + alpha) + alpha sum(d) /
//   D.
//
// X P is never formed: P is applied to the gradient dY'X, which is far smaller. X P must be scaled to the
// norm of X, and that needs only H = X W'. As W W' = diag(e),
//
//   |X P|^2 = |X|^2 - sum_i (2 - e_i) |column i of H|^2.
//
// The estimate follows T = eta X'X / N + (1 - eta) F by one step of subspace iteration. With J = H'X,
//
//   Y = R T = diag(e)^(-1/2) (eta / N J + (1 - eta) diag(d + rho) W),   Y Y' = U diag(c) U',
//   R <- diag(c)^(-1/2) U' Y,   rho <- (tr T - sum sqrt(c)) / (D - r),   d <- sqrt(c) - rho.
//
// Both are statistics of X, and its neighbouring frames say much the same. If `sampled`, they are therefore
// taken from every few rows of a tall X: at least 512 on a step that re-estimates, and otherwise 64. The
// first estimate has no others to lean on, and takes all. And since the eigenproblem costs a small minibatch
// as much as a large one, an X of 192 to 3,071 rows re-estimates half as often.
#pragma once

#include <vector>

#include "base/encoding.h"
#include "device/device.h"

namespace jebena {

class Preconditioner {
 public:
  struct Settings {
    int rank;
    float alpha;
    float history;  // In rows.
    int update_period;
    bool sampled = false;
  };

  // The dimension must be at least 2.
  Preconditioner(Device& device, int dim, const Settings& settings);

  // A step is these five in turn. `scratch` may be shared with other preconditioners. A step that is `frozen`
  // uses the estimate without learning from x, and does not count.
  void Observe(const BlockMatrix& x, DeviceMatrix& scratch, bool frozen = false);
  // Multiplies the gradient by P: from the right for the inputs' side, from the left for the outputs'.
  void Apply(bool from_left, MatrixView gradient, DeviceMatrix& scratch);
  // |X| / |X P|, after the device has synchronised.
  double Scale() const;
  // Uses the host alone, so tasks may call it, and takes long only if has_much_to_learn.
  void Learn();
  // A GPU takes in what was learnt only now.
  void Refresh();

  bool has_much_to_learn() const { return reestimating_; }

  // Between steps.
  void Save(Writer& out) const;
  void Restore(Reader& in);
  static int64_t StateBytes(int dim, int rank);
  // On average over a run of so many steps.
  static Work WorkOfStep(int dim, int other_dim, int rows, const Settings& settings, double steps);

 private:
  void Measure(const BlockMatrix& all, DeviceMatrix& scratch);
  void Reestimate();
  double Eta() const;
  BlendedRows Y();
  void ComputeE();

  Device& device_;
  Settings settings_;
  int dim_, rank_;
  int steps_ = 0;
  bool reestimating_ = false, frozen_ = false, device_is_behind_ = false;

  double rho_;
  std::vector<double> d_, e_;
  DeviceMatrix w_, j_;

  // Of the last minibatch.
  int all_rows_ = 0, rows_ = 0;
  double x_squares_ = 0;
  std::vector<double> h_squares_;

  DoubleMatrix z_, workspace_;
  std::vector<double> fresh_, old_;  // The factors of the rows of J and W in Y.
  std::vector<double> c_;
  SymmetricEigenSolver solver_;
};

}  // namespace jebena

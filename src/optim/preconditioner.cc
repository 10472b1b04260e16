#include "optim/preconditioner.h"

#include <numeric>

#include "matrix/matrix_io.h"

namespace jebena {
namespace {

// Floors under d and rho: absolute, and relative to the largest eigenvalue.
constexpr double kSmallestVariance = 1e-10, kSmallestShare = 5e-4;
constexpr int kStepsAlwaysReestimated = 10;
constexpr int kRowsForEstimate = 512, kRowsForScale = 64;

double Total(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// Between the rows of a sample. It is prime, so as to visit every sequence of a minibatch.
int SampleStep(int rows, int least_rows) {
  int step = 1;
  for (const int prime : {3, 5, 7, 11, 19, 37}) step = rows >= prime * least_rows ? prime : step;
  return step;
}

int64_t PeriodFor(const Preconditioner::Settings& settings, int rows) {
  constexpr int kFewRows = 192, kManyRows = 3072;
  return int64_t{settings.update_period} * (settings.sampled && rows >= kFewRows && rows < kManyRows ? 2 : 1);
}

}  // namespace

Preconditioner::Preconditioner(Device& device, int dim, const Settings& settings)
    : device_(device),
      settings_(settings),
      dim_(dim),
      rank_(std::min(settings.rank, dim - 1)),
      rho_(kSmallestVariance),
      d_(rank_, kSmallestVariance),
      e_(rank_),
      w_(device, rank_, dim),
      j_(device, rank_, dim),
      h_squares_(rank_),
      z_(rank_, rank_),
      workspace_(2 * rank_, BlendedRows::kColumns),
      fresh_(rank_),
      old_(rank_),
      c_(rank_),
      solver_(rank_) {
  JEBENA_CHECK(rank_ > 0);
  ComputeE();
  Matrix w(rank_, dim);
  // Rows on disjoint columns are orthogonal, and together they see every column.
  for (int i = 0; i < rank_; ++i) {
    const int teeth = (dim - i + rank_ - 1) / rank_;
    for (int c = i; c < dim; c += rank_) w(i, c) = static_cast<float>(std::sqrt(e_[i] / teeth));
  }
  device_.Upload(w, w_.view());
}

void Preconditioner::ComputeE() {
  const double beta = rho_ * (1 + settings_.alpha) + settings_.alpha * Total(d_) / dim_;
  for (int i = 0; i < rank_; ++i) e_[i] = d_[i] / (d_[i] + beta);
}

void Preconditioner::Measure(const BlockMatrix& all, DeviceMatrix& scratch) {
  const int least_rows = reestimating_ ? kRowsForEstimate : kRowsForScale;
  const int step = settings_.sampled && steps_ > 0 ? SampleStep(all.rows(), least_rows) : 1,
            phase = steps_ % step;
  all_rows_ = all.rows();
  rows_ = (all_rows_ - phase + step - 1) / step;
  device_.Sample(all, phase, step, [&](const BlockMatrix& x) {
    device_.Borrow(x.rows(), rank_, scratch, [&](MatrixView h) {
      device_.Gemm(1, x, kPlain, w_.view(), kTransposed, 0, h);
      device_.SumSquares(x, &x_squares_);
      device_.SumColumnSquares(h, h_squares_.data());
      if (!reestimating_) return;
      device_.Gemm(1, h, kTransposed, x, kPlain, 0, j_.view());
      for (int i = 0; i < rank_; ++i) {
        fresh_[i] = Eta() / rows_ / std::sqrt(e_[i]);
        old_[i] = (1 - Eta()) * (d_[i] + rho_) / std::sqrt(e_[i]);
      }
      if (device_.own_memory()) device_.Gram(Y(), z_);
    });
  });
}

void Preconditioner::Observe(const BlockMatrix& x, DeviceMatrix& scratch, bool frozen) {
  reestimating_ = steps_ <= kStepsAlwaysReestimated ||
                  (steps_ - kStepsAlwaysReestimated) % PeriodFor(settings_, x.rows()) == 0;
  // The first estimate comes from the first minibatch itself.
  for (int pass = steps_ > 0 ? 0 : x.rows() > rank_ ? 3 : 1; pass > 0; --pass) {
    Measure(x, scratch);
    device_.Synchronize();
    Reestimate();
    Refresh();
  }
  frozen_ = frozen;
  reestimating_ = reestimating_ && !frozen;
  Measure(x, scratch);
}

double Preconditioner::Scale() const {
  double remaining = x_squares_;
  for (int i = 0; i < rank_; ++i) remaining -= (2 - e_[i]) * h_squares_[i];
  // Rounding must not take it below what the strongest damping leaves.
  remaining = std::max(remaining, std::pow(1 - e_[0], 2) * x_squares_);
  return remaining > 0 ? std::sqrt(x_squares_ / remaining) : 1;
}

void Preconditioner::Learn() {
  if (reestimating_) Reestimate();
  // The first estimate is made even when frozen, and must not be made again.
  if (!frozen_ || steps_ == 0) ++steps_;
}

void Preconditioner::Refresh() {
  if (std::exchange(device_is_behind_, false)) device_.MixRows(z_, Y());
}

double Preconditioner::Eta() const {
  return std::min(1 - std::exp(-all_rows_ / double{settings_.history}), 0.9);
}

BlendedRows Preconditioner::Y() { return {j_.view(), w_.view(), fresh_, old_, workspace_}; }

// On the CPU its products are part of the task, so that the threads share them.
void Preconditioner::Reestimate() {
  const double eta = Eta();
  if (!device_.own_memory()) device_.Gram(Y(), z_);
  if (!std::isfinite(x_squares_) || !solver_.Solve(z_, c_)) return;

  // In exact arithmetic T is at least (1 - eta) rho I; the second floor is the rounding error of the solver.
  const double floor = std::max(std::pow((1 - eta) * rho_, 2), 1e-14 * c_[0]);
  for (double& c : c_) c = std::sqrt(std::max(c, floor));
  const double trace = eta / rows_ * x_squares_ + (1 - eta) * (dim_ * rho_ + Total(d_));
  const double rho = (trace - Total(c_)) / (dim_ - rank_);
  const double smallest = std::max(kSmallestVariance, kSmallestShare * c_[0]);
  for (int i = 0; i < rank_; ++i) d_[i] = std::max(c_[i] - rho, smallest);
  rho_ = std::max(rho, smallest);
  ComputeE();

  for (int i = 0; i < rank_; ++i) {
    for (double& u : z_.Row(i)) u *= std::sqrt(e_[i]) / c_[i];
  }
  device_is_behind_ = device_.own_memory().has_value();
  if (!device_is_behind_) device_.MixRows(z_, Y());
}

void Preconditioner::Apply(bool from_left, MatrixView gradient, DeviceMatrix& scratch) {
  const MatrixView w = w_.view();
  if (from_left) {
    device_.Borrow(rank_, gradient.cols(), scratch, [&](MatrixView along) {
      device_.Gemm(1, w, kPlain, gradient, kPlain, 0, along);
      device_.Gemm(-1, w, kTransposed, along, kPlain, 1, gradient);
    });
  } else {
    device_.Borrow(gradient.rows(), rank_, scratch, [&](MatrixView along) {
      device_.Gemm(1, gradient, kPlain, w, kTransposed, 0, along);
      device_.Gemm(-1, along, kPlain, w, kPlain, 1, gradient);
    });
  }
}

void Preconditioner::Save(Writer& out) const {
  WriteVector(out.Token("<Preconditioner>").Int(steps_).Double(rho_), d_);
  Matrix w(rank_, dim_);
  device_.Download(w_.view(), w);
  device_.Synchronize();
  WriteMatrix(out, w);
}

void Preconditioner::Restore(Reader& in) {
  in.Expect("<Preconditioner>");
  steps_ = in.Count();
  rho_ = in.Double();
  d_ = ReadVector<double>(in);
  const Matrix w = ReadMatrix(in);
  if (d_.size() != rank_ || w.rows() != rank_ || w.cols() != dim_) Fail("a preconditioner has another shape");
  ComputeE();
  device_.Upload(w, w_.view());
}

Work Preconditioner::WorkOfStep(int dim, int other_dim, int rows, const Settings& settings, double steps) {
  constexpr double kStepsOfProducts = 0.08, kStepsOfEigenvectors = 0.8;
  const double rank = std::min(settings.rank, dim - 1), size = 1.0 * dim * other_dim;
  const double share = std::min(
      (kStepsAlwaysReestimated + 3) / steps + 1.0 / static_cast<double>(PeriodFor(settings, rows)), 1.0);
  const double passed = (1 - share) * rows / SampleStep(rows, kRowsForScale) +
                        2 * share * rows / SampleStep(rows, kRowsForEstimate);
  return {.flops = 2 * rank * (passed * dim + 2 * size),
          .floats = 2 * passed * (dim + rank) + 3 * size + 3 * rank * (dim + other_dim),
          .host = share * rank * rank * (kStepsOfProducts * dim + kStepsOfEigenvectors * rank)};
}

int64_t Preconditioner::StateBytes(int dim, int rank) {
  // W and J; in double, columns of Y and of the next W, Z, and the solver's space.
  return int64_t{rank} * (dim * 2 * 4 + (2 * BlendedRows::kColumns + 3 * rank) * 8);
}

}  // namespace jebena

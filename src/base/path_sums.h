// The forward-backward over an acyclic graph, in logs. For an arc from r to s with log weight w,
//
//   alpha(s) = log sum over the arcs into s of exp(alpha(r) + w)
//   beta(r)  = log (exp(final(r)) + sum over the arcs out of r of exp(w + beta(s)))
//
// so that beta(start) sums all paths, and the arc's posterior is exp(alpha(r) + w + beta(s) - beta(start)).
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>

namespace jebena {

// log(exp(a) + exp(b)).
template <class T>
T LogAdd(T a, T b) {
  constexpr T kNegligible = std::is_same_v<T, float> ? -16 : -30;
  if (a < b) std::swap(a, b);
  return b == -INFINITY || b - a < kNegligible ? a : a + std::log1p(std::exp(b - a));
}

// The same to within 1e-9, several times as fast. It is max(a, b) + f(|a - b|), with f(x) = log(1 + exp(-x)),
// and a table holds f's Taylor series about the middle of each sixteenth.
class LogAdder {
 public:
  static const LogAdder& Get();

  double operator()(double a, double b) const {
    if (std::isnan(b)) return b;
    // The gap between two infinities is NaN, which this order of arguments drops.
    const double place = std::min(double{kSteps}, std::abs(a - b) * kStepsPerUnit);
    const int step = static_cast<int>(place);
    const double h = place - step - 0.5, hh = h * h;
    const Series& c = series_[step];
    return std::max(a, b) + ((c[0] + c[1] * h) + hh * ((c[2] + c[3] * h) + c[4] * hh));
  }

 private:
  static constexpr int kStepsPerUnit = 16, kSteps = 30 * kStepsPerUnit;
  using Series = std::array<double, 5>;

  LogAdder();

  std::array<Series, kSteps + 1> series_{};  // The last is zero.
};

// An Arc has the states `from` and `to`, and comes after all that lead to its `from`. The two sweeps share
// nothing, and may run at once.
template <class Arc, class LogWeight>
class AcyclicPathSums {
 public:
  // The caller owns alpha and beta, which have a value for each state. Beta holds the final log weights.
  AcyclicPathSums(std::span<const Arc> arcs, LogWeight log_weight, int start, std::span<double> alpha,
                  std::span<double> beta)
      : arcs_(arcs), log_weight_(log_weight), start_(start), alpha_(alpha), beta_(beta) {}

  void Forward() const {
    std::ranges::fill(alpha_, -INFINITY);
    alpha_[start_] = 0;
    const LogAdder& add = LogAdder::Get();
    for (const Arc& arc : arcs_) alpha_[arc.to] = add(alpha_[arc.from] + log_weight_(arc), alpha_[arc.to]);
  }
  void Backward() const {
    const LogAdder& add = LogAdder::Get();
    for (auto arc = arcs_.rbegin(); arc != arcs_.rend(); ++arc)
      beta_[arc->from] = add(log_weight_(*arc) + beta_[arc->to], beta_[arc->from]);
  }

  // After Backward.
  double LogTotal() const { return beta_[start_]; }
  // After both.
  double LogPosterior(const Arc& arc) const {
    return alpha_[arc.from] + log_weight_(arc) + beta_[arc.to] - LogTotal();
  }

 private:
  std::span<const Arc> arcs_;
  LogWeight log_weight_;
  int start_;
  std::span<double> alpha_, beta_;
};

}  // namespace jebena

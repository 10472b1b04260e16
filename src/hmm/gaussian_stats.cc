#include "hmm/gaussian_stats.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <queue>
#include <utility>

#include "base/error.h"
#include "hmm/exact_sum.h"

namespace jebena {

void AddMoments(std::span<const float> x, double weight, double* sums, double* squares) {
  for (size_t d = 0; d < x.size(); ++d) {
    const double weighted = weight * x[d];
    sums[d] += OnGrid(weighted);
    squares[d] += OnGrid(weighted * x[d]);
  }
}

void GaussianStats::AddFrame(std::span<const float> frame) {
  if (moments.empty()) moments.resize(2 * frame.size());
  JEBENA_CHECK(frame.size() == dim());
  count += 1;
  AddMoments(frame, 1, moments.data(), moments.data() + dim());
}

void GaussianStats::Add(const GaussianStats& other, double scale) {
  if (other.moments.empty()) return;
  if (moments.empty()) moments.resize(other.moments.size());
  JEBENA_CHECK(other.dim() == dim());
  count += scale * other.count;
  for (size_t i = 0; i < moments.size(); ++i) moments[i] += scale * other.moments[i];
}

// With v the variance and f its floored value, a frame scores -(v / f + log 2 pi f) / 2 in each dimension.
double GaussianStats::LogLikelihood(double variance_floor) const {
  if (count <= 0) return 0;
  double sum = dim() * std::log(2 * std::numbers::pi), product = 1;
  for (int d = 0; d < dim(); ++d) {
    const double variance = Variance(d), floored = std::max(variance, variance_floor);
    sum += variance < floored ? variance / floored : 1;
    // Logarithms would dominate tree building, so they are taken only to keep the product in range.
    product *= floored;
    if (product > 1e100 || product < 1e-100) sum += std::log(std::exchange(product, 1));
  }
  return -0.5 * count * (sum + std::log(product));
}

std::vector<ClusterMerge> MergeBottomUp(std::vector<GaussianStats> points,
                                        const std::vector<std::vector<int>>& groups, double variance_floor) {
  struct Offer {
    double loss;
    int into, from;
    int merges_before;
    auto operator<=>(const Offer&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  constexpr int kGone = std::numeric_limits<int>::max();

  std::vector<ClusterMerge> merges;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  std::vector<int> changed_at(points.size(), 0);  // An offer made before this many merges is stale.
  std::vector<const std::vector<int>*> group_of(points.size());
  std::vector<double> scores;
  for (const GaussianStats& point : points) scores.push_back(point.LogLikelihood(variance_floor));

  GaussianStats both;
  const auto offer = [&](int a, int b) {
    both = points[a];
    both.Add(points[b]);
    const double loss = scores[a] + scores[b] - both.LogLikelihood(variance_floor);
    offers.push({loss, std::min(a, b), std::max(a, b), static_cast<int>(merges.size())});
  };
  for (const std::vector<int>& group : groups) {
    for (size_t i = 0; i < group.size(); ++i) {
      group_of[group[i]] = &group;
      for (size_t j = 0; j < i; ++j) offer(group[i], group[j]);
    }
  }
  while (!offers.empty()) {
    const auto [loss, into, from, merges_before] = offers.top();
    offers.pop();
    if (merges_before < std::max(changed_at[into], changed_at[from])) continue;
    merges.push_back({into, from, loss});
    points[into].Add(points[from]);
    scores[into] = points[into].LogLikelihood(variance_floor);
    changed_at[into] = static_cast<int>(merges.size());
    changed_at[from] = kGone;
    for (const int other : *group_of[into]) {
      if (other != into && changed_at[other] != kGone) offer(into, other);
    }
  }
  return merges;
}

}  // namespace jebena

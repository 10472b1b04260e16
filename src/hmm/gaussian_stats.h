// The sufficient statistics of one diagonal Gaussian, and clustering by them.
#pragma once

#include <span>
#include <vector>

namespace jebena {

// Adds weight x and weight x^2, exactly (see exact_sum.h).
void AddMoments(std::span<const float> x, double weight, double* sums, double* squares);

struct GaussianStats {
  int dim() const { return static_cast<int>(moments.size() / 2); }
  // Empty statistics take on the dimension of what is added.
  void AddFrame(std::span<const float> frame);
  void Add(const GaussianStats& other, double scale = 1);

  double Mean(int d) const { return moments[d] / count; }
  double Variance(int d) const { return moments[dim() + d] / count - Mean(d) * Mean(d); }
  // Of the frames, under the Gaussian that fits them best with no variance below the floor.
  double LogLikelihood(double variance_floor) const;

  double count = 0;
  std::vector<double> moments;  // The sums of x, then those of x^2.
};

// The cluster named `from` joins the one named `into`. A cluster's name is its lowest point.
struct ClusterMerge {
  int into, from;
  double loss;  // Of log-likelihood.
};

// Always takes the cheapest merge within a group, until each group is one cluster. Any prefix of the result
// is a clustering.
std::vector<ClusterMerge> MergeBottomUp(std::vector<GaussianStats> points,
                                        const std::vector<std::vector<int>>& groups, double variance_floor);

}  // namespace jebena

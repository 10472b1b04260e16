#include "gmm/estimate.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/options.h"
#include "gmm/mixture_training.h"

namespace jebena {
namespace {

// The sum over frames of p log w N(x), less the terms that no parameter changes.
double ExpectedScore(const Gaussian& gaussian, const MixtureStats& stats, int g) {
  const double count = stats.counts[g];
  if (count == 0) return 0;
  double sum = 0;
  for (int d = 0; d < gaussian.mean.size(); ++d) {
    const double mean = gaussian.mean[d], variance = gaussian.variance[d];
    const double scatter = stats.squares(g, d) - 2 * mean * stats.sums(g, d) + count * mean * mean;
    sum += count * std::log(variance) + scatter / variance;
  }
  return count * std::log(gaussian.weight) - sum / 2;
}

bool Updates(const GmmUpdateOptions& options, char part) {
  return options.parts.find(part) != std::string::npos;
}

// Returns how many variances were floored.
int FitComponent(const MixtureStats& stats, int g, const GmmUpdateOptions& options, Gaussian& gaussian) {
  const bool means = Updates(options, 'm'), variances = Updates(options, 'v');
  int floored = 0;
  for (int d = 0; d < gaussian.mean.size(); ++d) {
    const double mean = stats.sums(g, d) / stats.counts[g];
    if (means) gaussian.mean[d] = mean;
    if (!variances) continue;
    const double offset = gaussian.mean[d] - mean;
    const double variance = stats.squares(g, d) / stats.counts[g] - mean * mean + offset * offset;
    floored += variance < options.min_variance;
    gaussian.variance[d] = std::max(variance, options.min_variance);
  }
  return floored;
}

}  // namespace

DiagGmm UpdateMixture(const DiagGmm& gmm, const MixtureStats& stats, const GmmUpdateOptions& options,
                      GmmUpdateReport& report) {
  const double total = stats.TotalCount();
  // However rare the pdf, its busiest component stays.
  const auto busiest = std::ranges::max_element(stats.counts) - stats.counts.begin();
  std::vector<Gaussian> components = gmm.Components(), kept;
  double kept_weight = 0;
  for (int g = 0; g < gmm.size(); ++g) {
    Gaussian& gaussian = components[g];
    const double weight = total > 0 ? stats.counts[g] / total : 1.0 / gmm.size();
    const bool rare = stats.counts[g] <= options.min_count || weight <= options.min_weight;
    if (rare && options.remove_rare && g != busiest) {
      ++report.removed;
      continue;
    }
    const double before = ExpectedScore(gaussian, stats, g);
    if (Updates(options, 'w')) gaussian.weight = std::max(weight, options.min_weight);
    const int floored = rare ? 0 : FitComponent(stats, g, options, gaussian);
    report.floored_variances += floored;
    report.floored_gaussians += floored > 0;
    report.gmm_gain += ExpectedScore(gaussian, stats, g) - before;
    kept_weight += gaussian.weight;
    kept.push_back(std::move(gaussian));
  }
  for (Gaussian& gaussian : kept) gaussian.weight /= kept_weight;
  return DiagGmm(kept);
}

GmmModel InitialModel(const ContextDependency& tree, const Topology& topology,
                      std::span<const GaussianStats> by_pdf, double variance_floor) {
  JEBENA_CHECK(by_pdf.size() == tree.num_pdfs());
  if (!(variance_floor > 0)) Fail("the variance floor must be positive");
  GaussianStats all;
  for (const GaussianStats& stats : by_pdf) all.Add(stats);
  if (all.count <= 0) Fail("there are no frames to make a model from");

  GmmModel model{TransitionModel(tree, topology), {}};
  for (const GaussianStats& own : by_pdf) {
    if (own.count <= 0) Warn("Tree has pdf-id {} with no stats", model.pdfs.size());
    const GaussianStats& stats = own.count > 0 ? own : all;
    Gaussian gaussian;
    for (int d = 0; d < stats.dim(); ++d) {
      gaussian.mean.push_back(stats.Mean(d));
      gaussian.variance.push_back(std::max(stats.Variance(d), variance_floor));
    }
    model.pdfs.push_back(DiagGmm({gaussian}));
  }
  return model;
}

void GmmUpdateOptions::Register(Options& options) {
  options.Add("update-flags", &parts, "What to update: m(eans), v(ariances), w(eights), t(ransitions)");
  options.Add("min-gaussian-occupancy", &min_count, "A Gaussian with no more frames than this is rare");
  options.Add("min-gaussian-weight", &min_weight, "A Gaussian with no more weight than this is rare");
  options.Add("remove-low-count-gaussians", &remove_rare,
              "Remove rare Gaussians, instead of leaving them alone");
  options.Add("min-variance", &min_variance, "The least variance");
  transitions.Register(options);
}

GmmUpdateReport UpdateModel(const GmmStats& stats, const GmmUpdateOptions& options, GmmModel& model) {
  stats.CheckShape(model);
  if (options.parts.find_first_not_of("mvwt") != std::string::npos) {
    Fail("--update-flags takes the letters m, v, w and t, not '{}'", options.parts);
  }
  if (!(options.min_variance > 0 && options.min_count >= 0)) {
    Fail("--min-variance must be positive, and --min-gaussian-occupancy not negative");
  }
  GmmUpdateReport report;
  if (Updates(options, 't')) {
    report.transition_gain = model.transitions.Update(stats.transition_counts, options.transitions);
  }
  for (size_t pdf = 0; pdf < model.pdfs.size(); ++pdf) {
    model.pdfs[pdf] = UpdateMixture(model.pdfs[pdf], stats.pdfs[pdf], options, report);
  }
  return report;
}

}  // namespace jebena

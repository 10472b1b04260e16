#include "gmm/mix_up.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "base/log.h"
#include "base/options.h"
#include "gmm/mixture_training.h"

namespace jebena {
namespace {

// The halves move apart along a random direction, by a fraction of the standard deviation.
void SplitHeaviest(std::vector<Gaussian>& components, double perturbation, Random random) {
  Gaussian& heaviest = *std::ranges::max_element(components, {}, &Gaussian::weight);
  heaviest.weight /= 2;
  Gaussian twin = heaviest;
  for (size_t d = 0; d < twin.mean.size(); ++d) {
    const double step = perturbation * random.Gaussian() * std::sqrt(twin.variance[d]);
    twin.mean[d] += step;
    heaviest.mean[d] -= step;
  }
  components.push_back(std::move(twin));
}

// The one Gaussian with the weight, mean and variance of both together.
Gaussian Merged(const Gaussian& a, const Gaussian& b) {
  Gaussian both = a;
  both.weight += b.weight;
  const double share = b.weight / both.weight;
  for (size_t d = 0; d < a.mean.size(); ++d) {
    const double gap = b.mean[d] - a.mean[d];
    both.mean[d] += share * gap;
    both.variance[d] += share * (b.variance[d] - a.variance[d] + (1 - share) * gap * gap);
  }
  return both;
}

// Twice the negated log-likelihood of a component's own frames, but for a constant per frame.
double Misfit(const Gaussian& gaussian) {
  double log_determinant = 0;
  for (const double variance : gaussian.variance) log_determinant += std::log(variance);
  return gaussian.weight * log_determinant;
}

// Each step merges the two components that lose the least likelihood by it.
DiagGmm MergeMixture(const DiagGmm& gmm, int size) {
  if (gmm.size() <= size) return gmm;
  std::vector<Gaussian> components = gmm.Components();
  const auto loss = [&](size_t a, size_t b) {
    return Misfit(Merged(components[a], components[b])) - Misfit(components[a]) - Misfit(components[b]);
  };
  std::vector<std::vector<double>> losses(components.size());  // Of a with each b < a.
  for (size_t a = 0; a < components.size(); ++a) {
    for (size_t b = 0; b < a; ++b) losses[a].push_back(loss(a, b));
  }
  while (components.size() > size) {
    int gone = 1, kept = 0;
    for (int a = 1; a < components.size(); ++a) {
      for (int b = 0; b < a; ++b) {
        if (losses[a][b] < losses[gone][kept]) std::tie(gone, kept) = std::pair(a, b);
      }
    }
    components[kept] = Merged(components[kept], components[gone]);
    components.erase(components.begin() + gone);
    losses.erase(losses.begin() + gone);
    for (int a = gone; a < components.size(); ++a) losses[a].erase(losses[a].begin() + gone);
    for (int other = 0; other < components.size(); ++other) {
      if (other != kept) losses[std::max(other, kept)][std::min(other, kept)] = loss(other, kept);
    }
  }
  return DiagGmm(components);
}

void MixDown(std::span<const float> occupancies, MixUpOptions options, GmmModel& model) {
  const int before = model.NumGaussians();
  options.total = options.reduced_total;
  const std::vector<int> sizes = MixtureSizes(occupancies, options);
  for (int pdf = 0; pdf < sizes.size(); ++pdf) model.pdfs[pdf] = MergeMixture(model.pdfs[pdf], sizes[pdf]);
  Log("Merged #Gauss from {} to {}, for a target of {}", before, model.NumGaussians(), options.total);
}

}  // namespace

DiagGmm SplitMixture(const DiagGmm& gmm, int size, double perturbation, Random random) {
  if (gmm.size() >= size) return gmm;
  std::vector<Gaussian> components = gmm.Components();
  for (int have = gmm.size(); have < size; ++have) SplitHeaviest(components, perturbation, random.For(have));
  return DiagGmm(components);
}

void MixUpOptions::Register(Options& options) {
  options.Add("mix-up", &total, "Split Gaussians to reach about this many in all; 0 splits none");
  options.Add("power", &power, "A pdf's share follows its number of frames to this power");
  options.Add("min-count", &min_count, "Keep more than this many frames per Gaussian");
  options.Add("perturb-factor", &perturbation, "How far the halves of a split move, in standard deviations");
  options.Add("mix-down", &reduced_total,
              "First merge Gaussians to leave at most about this many; 0 merges none");
}

std::vector<int> MixtureSizes(std::span<const float> occupancies, const MixUpOptions& options) {
  std::vector<int> sizes(occupancies.size(), 1);
  std::priority_queue<std::pair<double, int>> claims;
  const auto claim = [&](int pdf) {
    if ((sizes[pdf] + 1) * options.min_count >= occupancies[pdf]) return;
    claims.emplace(std::pow(occupancies[pdf], options.power) / sizes[pdf], pdf);
  };
  for (int pdf = 0; pdf < sizes.size(); ++pdf) claim(pdf);
  for (int total = static_cast<int>(sizes.size()); total < options.total && !claims.empty(); ++total) {
    const int pdf = claims.top().second;
    claims.pop();
    ++sizes[pdf];
    claim(pdf);
  }
  return sizes;
}

void MixUp(std::span<const float> occupancies, const MixUpOptions& options, GmmModel& model) {
  if (occupancies.size() != model.pdfs.size() ||
      !std::ranges::all_of(occupancies, [](float count) { return std::isfinite(count) && count >= 0; })) {
    Fail("expected a count of frames for each of the model's {} pdfs", model.pdfs.size());
  }
  if (options.reduced_total > 0) MixDown(occupancies, options, model);
  if (options.total <= 0) return;
  const int before = model.NumGaussians();
  const std::vector<int> sizes = MixtureSizes(occupancies, options);
  const Random random = Random(before, "mix-up");
  for (int pdf = 0; pdf < sizes.size(); ++pdf) {
    model.pdfs[pdf] = SplitMixture(model.pdfs[pdf], sizes[pdf], options.perturbation, random.For(pdf));
  }
  Log("Split {} states towards {} Gaussians; split #Gauss from {} to {}", sizes.size(), options.total, before,
      model.NumGaussians());
}

}  // namespace jebena

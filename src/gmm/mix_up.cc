#include "gmm/mix_up.h"

#include <algorithm>
#include <cmath>
#include <queue>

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
  options.AddFixed("mix-down", "0");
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
  if (options.total <= 0) return;
  const int before = model.NumGaussians();
  const std::vector<int> sizes = MixtureSizes(occupancies, options);
  const Random random = Random(before, "mix-up");
  for (int pdf = 0; pdf < sizes.size(); ++pdf) {
    model.pdfs[pdf] = SplitMixture(model.pdfs[pdf], sizes[pdf], options.perturbation, random.For(pdf));
  }
  Log("Split #Gauss from {} to {}, for a target of {}", before, model.NumGaussians(), options.total);
}

}  // namespace jebena

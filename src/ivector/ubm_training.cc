#include "ivector/ubm_training.h"

#include <numeric>

#include "base/log.h"
#include "base/options.h"
#include "base/progress.h"
#include "base/thread_pool.h"
#include "gmm/mixture_training.h"
#include "hmm/aligned_frames.h"
#include "ivector/ubm.h"
#include "table/table.h"

namespace jebena {
namespace {

// Reservoir sampling: every frame is equally likely to be kept.
Matrix SampleFrames(const std::string& rspecifier, int most, Random random) {
  std::vector<float> kept;
  int dim = 0;
  uint64_t seen = 0;
  Progress progress("utterances");
  for (const Entry<Matrix>& entry : SequentialReader<Matrix>(rspecifier)) {
    const Matrix& features = entry.value;
    if (dim == 0) dim = features.cols();
    InContext(entry.key, [&] { CheckFeatures(features, dim); });
    for (int t = 0; t < features.rows(); ++t) {
      if (seen++ < most) {
        kept.insert(kept.end(), features.RowData(t), features.RowData(t) + dim);
      } else if (const uint64_t place = random.Bits() % seen; place < most) {
        std::copy_n(features.RowData(t), dim, &kept[place * dim]);
      }
    }
    progress.Advance();
  }
  if (seen == 0) Fail("{} has no frames", rspecifier);
  const int rows = static_cast<int>(kept.size() / dim);
  Log("Kept {} of {} frames.", rows, seen);
  return {rows, dim, std::move(kept)};
}

DiagGmm MeansFromFrames(const Matrix& frames, int size, Random random) {
  constexpr int kLeastFramesEach = 10;
  if (frames.rows() / kLeastFramesEach < size) {
    Fail("{} frames are too few for {} Gaussians; ask for fewer", frames.rows(), size);
  }
  GaussianStats all;
  for (int t = 0; t < frames.rows(); ++t) all.AddFrame(frames.Row(t));
  std::vector<double> variance;
  for (int d = 0; d < frames.cols(); ++d) {
    variance.push_back(all.Variance(d));
    if (!(variance[d] > 0)) Fail("dimension {} of the features is constant", d);
  }
  std::vector<int> order(frames.rows());
  std::iota(order.begin(), order.end(), 0);
  random.Shuffle(order);
  std::vector<Gaussian> components;
  for (int g = 0; g < size; ++g) {
    const std::span<const float> mean = frames.Row(order[g]);
    components.push_back({1.0 / size, {mean.begin(), mean.end()}, variance});
  }
  return DiagGmm(components);
}

// The sums are exact, so it does not matter which thread takes which frames.
double AccumulateInParallel(ThreadPool& pool, const DiagGmm& gmm, const Matrix& frames, MixtureStats& sum) {
  constexpr int kFramesOfATask = 4096;
  const UbmScorer scorer(gmm);
  std::vector<MixtureStats> by_worker(pool.size(), sum);
  std::vector<double> log_likelihoods((frames.rows() + kFramesOfATask - 1) / kFramesOfATask);
  pool.Run(static_cast<int>(log_likelihoods.size()), [&](int task, int worker) {
    const int first = task * kFramesOfATask, count = std::min(kFramesOfATask, frames.rows() - first);
    log_likelihoods[task] = scorer.Accumulate(frames.Rows(first, count), nullptr, {}, by_worker[worker]);
  });
  for (const MixtureStats& stats : by_worker) AddMixtureStats(stats, sum);
  return std::accumulate(log_likelihoods.begin(), log_likelihoods.end(), 0.0);
}

}  // namespace

void RegisterUbmUpdate(GmmUpdateOptions& update, Options& options) {
  update.parts = "mvw";
  options.Add("min-gaussian-occupancy", &update.min_count,
              "A Gaussian with no more frames than this is rare");
  options.Add("min-gaussian-weight", &update.min_weight, "A Gaussian with no more weight than this is rare");
  options.Add("remove-low-count-gaussians", &update.remove_rare,
              "Remove rare Gaussians, instead of leaving them alone");
  options.Add("min-variance", &update.min_variance, "The least variance");
}

DiagGmm UpdateUbm(const DiagGmm& gmm, const MixtureStats& stats, const GmmUpdateOptions& options,
                  GmmUpdateReport& report) {
  if (stats.sums.rows() != gmm.size() || stats.sums.cols() != gmm.dim()) {
    Fail("the statistics do not have the shape of the model; were they made with another?");
  }
  if (!(stats.TotalCount() > 0)) Fail("the statistics hold no frames");
  if (options.parts.find_first_not_of("mvw") != std::string::npos) {
    Fail("--update-flags takes the letters m, v and w, not '{}'", options.parts);
  }
  if (!(options.min_variance > 0 && options.min_count >= 0)) {
    Fail("--min-variance must be positive, and --min-gaussian-occupancy not negative");
  }
  return UpdateMixture(gmm, stats, options, report);
}

void UbmInitOptions::Register(Options& options) {
  options.Add("num-gauss", &gaussians, "The Gaussians of the model");
  options.Add("num-gauss-init", &first_gaussians, "Begin with this many and split them; 0 begins with all");
  options.Add("num-iters", &iterations, "The iterations of training");
  options.Add("num-frames", &frames, "The frames to keep in memory and train on");
  options.Add("num-threads", &threads, "0 takes the free cores; the model is the same");
  options.Add("srand", &seed, "The seed of the sample, the first means and the splits");
  RegisterUbmUpdate(update, options);
}

DiagGmm InitialUbm(const std::string& features_rspecifier, const UbmInitOptions& options) {
  constexpr double kPerturbation = 0.1;
  if (options.gaussians < 1 || options.frames < 1 || options.iterations < 0 || options.threads < 0) {
    Fail("--num-gauss and --num-frames must be positive, and --num-iters and --num-threads not negative");
  }
  const Random random(options.seed, "ubm");
  const Matrix frames = SampleFrames(features_rspecifier, options.frames, random.For("sample"));
  const int first =
      options.first_gaussians > 0 ? std::min(options.first_gaussians, options.gaussians) : options.gaussians;
  const int growing = std::max(options.iterations / 2, 1);
  DiagGmm gmm = MeansFromFrames(frames, first, random.For("means"));
  ThreadPool pool(std::min(options.threads, FreeCores()));
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    MixtureStats stats(gmm.size(), gmm.dim());
    const double log_likelihood = AccumulateInParallel(pool, gmm, frames, stats);
    Log("Likelihood per frame on iteration {} was {:.6g} over {} frames.", iteration,
        log_likelihood / frames.rows(), frames.rows());
    GmmUpdateReport report;
    gmm = UpdateUbm(gmm, stats, options.update, report);
    const int64_t grown = int64_t{options.gaussians - first} * std::min(iteration + 1, growing) / growing;
    gmm = SplitMixture(gmm, first + static_cast<int>(grown), kPerturbation, random.For(iteration));
  }
  return gmm;
}

}  // namespace jebena

#include "ivector/ubm.h"

#include <array>
#include <limits>

#include "base/text.h"
#include "hmm/aligned_frames.h"
#include "hmm/exact_sum.h"
#include "hmm/gaussian_stats.h"
#include "ivector/dense.h"

namespace jebena {
namespace {

using Candidate = std::pair<int, float>;

// In lanes, because the compiler may not reorder one long chain of comparisons.
float Largest(std::span<const float> values) {
  std::array<float, 16> lanes;
  lanes.fill(values[0]);
  size_t i = 0;
  for (; i + lanes.size() <= values.size(); i += lanes.size()) {
    for (size_t j = 0; j < lanes.size(); ++j) lanes[j] = lanes[j] > values[i + j] ? lanes[j] : values[i + j];
  }
  for (; i < values.size(); ++i) lanes[0] = std::max(lanes[0], values[i]);
  return std::ranges::max(lanes);
}

void KeepBest(int most, std::vector<Candidate>& entries) {
  const auto better = [](Candidate a, Candidate b) {
    return a.second != b.second ? a.second > b.second : a < b;
  };
  if (entries.size() > most) {
    std::nth_element(entries.begin(), entries.begin() + most, entries.end(), better);
    entries.resize(most);
  }
  std::sort(entries.begin(), entries.end(), better);
}

// Turns log-likelihoods into likelihoods relative to the best.
struct Shares {
  explicit Shares(std::vector<Candidate>& entries)
      : best(std::ranges::max(entries, {}, &Candidate::second).second) {
    for (Candidate& entry : entries) total += entry.second = std::exp(entry.second - best);
  }
  double LogLikelihood() const { return best + std::log(total); }

  float best;
  double total = 0;
};

}  // namespace

GaussianSelection GaussianSelection::Read(Reader& in) {
  GaussianSelection selection;
  if (in.binary()) {
    for (int count = in.Count(); count > 0; --count) {
      selection.frames.push_back(Codec<std::vector<int>>::Read(in));
    }
    return selection;
  }
  std::vector<int> frame;
  while (!in.AcceptLineEnd()) {
    const std::string word = in.Token();
    if (word == ";") {
      selection.frames.push_back(std::exchange(frame, {}));
    } else {
      frame.push_back(Parse<int>(word));
    }
  }
  if (!frame.empty()) Fail("expected ; after the Gaussians of the last frame");
  return selection;
}

void GaussianSelection::Write(Writer& out) const {
  if (out.binary()) out.Int(static_cast<int>(frames.size()));
  for (const std::vector<int>& frame : frames) {
    if (out.binary()) out.Int(static_cast<int>(frame.size()));
    for (const int gaussian : frame) out.Int(gaussian);
    if (!out.binary()) out.Token(";");
  }
  out.Newline();
}

UbmScorer::UbmScorer(const DiagGmm& gmm) {
  // A Gaussian of weight zero must not bring an infinity into the product.
  constexpr float kLeastConstant = -1e30f;
  const int dim = gmm.dim();
  Matrix parameters(gmm.size(), 2 * dim + 1);
  parameters.Cols(0, dim).CopyFrom(gmm.means_over_variances());
  for (int g = 0; g < gmm.size(); ++g) {
    for (int d = 0; d < dim; ++d) parameters(g, dim + d) = -0.5f * gmm.inverse_variances()(g, d);
    parameters(g, 2 * dim) = std::max(gmm.constants()[g], kLeastConstant);
  }
  parameters_ = FrameMap(parameters);
}

void UbmScorer::ForEachFrame(ConstMatrixView features, const GaussianSelection* among,
                             FunctionRef<float(int)> beam, FunctionRef<void(int, Candidates&)> use) const {
  constexpr int kBlock = 256;
  CheckFeatures(features, dim());
  if (among != nullptr && among->frames.size() != features.rows()) {
    Fail("Gaussians were selected for {} frames, but there are {}", among->frames.size(), features.rows());
  }
  Matrix powers(std::min(kBlock, features.rows()), parameters_.inputs()), scores(powers.rows(), size());
  Candidates candidates;
  for (int first = 0; first < features.rows(); first += kBlock) {
    const int frames = std::min(kBlock, features.rows() - first);
    for (int r = 0; r < frames; ++r) {
      const std::span<const float> x = features.Row(first + r);
      float* squares = std::copy(x.begin(), x.end(), powers.RowData(r));
      *std::transform(x.begin(), x.end(), squares, [](float value) { return value * value; }) = 1;
    }
    parameters_.Apply(powers.Rows(0, frames), scores.Rows(0, frames));
    for (int r = 0, t = first; r < frames; ++r, ++t) {
      const std::span<const float> row = scores.Row(r);
      candidates.clear();
      if (among != nullptr) {
        for (const int g : among->frames[t]) {
          if (g < 0 || g >= size()) Fail("Gaussian {} was selected, but the model has {}", g, size());
          candidates.emplace_back(g, row[g]);
        }
      } else {
        const float cutoff = Largest(row) - beam(t);
        for (int g = 0; g < row.size(); ++g) {
          if (row[g] >= cutoff) candidates.emplace_back(g, row[g]);
        }
      }
      if (candidates.empty() ||
          !std::ranges::all_of(candidates, [](Candidate entry) { return std::isfinite(entry.second); })) {
        Fail("frame {} has no Gaussian, or a likelihood that is not finite", t);
      }
      use(t, candidates);
    }
  }
}

double UbmScorer::Select(ConstMatrixView features, int most, const GaussianSelection* among,
                         GaussianSelection& selection) const {
  JEBENA_CHECK(most > 0);
  selection.frames.assign(features.rows(), {});
  double log_likelihood = 0;
  const auto no_beam = [](int) { return std::numeric_limits<float>::infinity(); };
  ForEachFrame(features, among, no_beam, [&](int t, Candidates& candidates) {
    KeepBest(most, candidates);
    selection.frames[t].reserve(candidates.size());
    for (const Candidate& entry : candidates) selection.frames[t].push_back(entry.first);
    log_likelihood += Shares(candidates).LogLikelihood();
  });
  return log_likelihood;
}

double UbmScorer::Posteriors(ConstMatrixView features, int most, FunctionRef<float(int)> least,
                             Posterior& posteriors) const {
  JEBENA_CHECK(most > 0);
  posteriors.resize(features.rows());
  double log_likelihood = 0;
  const auto beam = [&](int t) { return -std::log(least(t)); };
  ForEachFrame(features, nullptr, beam, [&](int t, Candidates& candidates) {
    KeepBest(most, candidates);
    Shares shares(candidates);
    const double cutoff = least(t) * shares.total;
    for (; candidates.size() > 1 && candidates.back().second < cutoff; candidates.pop_back()) {
      shares.total -= candidates.back().second;
    }
    for (Candidate& entry : candidates) entry.second /= static_cast<float>(shares.total);
    posteriors[t] = candidates;
    log_likelihood += shares.LogLikelihood();
  });
  return log_likelihood;
}

double UbmScorer::Accumulate(ConstMatrixView features, const GaussianSelection* among,
                             std::span<const float> weights, MixtureStats& stats) const {
  JEBENA_CHECK(stats.sums.rows() == size() && stats.sums.cols() == dim());
  JEBENA_CHECK(weights.empty() || weights.size() == features.rows());
  // The posterior of a Gaussian further behind rounds to zero on the grid.
  const auto beam = [](int) { return 12.0f; };
  double log_likelihood = 0;
  ForEachFrame(features, among, beam, [&](int t, Candidates& candidates) {
    const double weight = weights.empty() ? 1 : weights[t];
    const Shares shares(candidates);
    for (const auto& [g, share] : candidates) {
      const double posterior = OnGrid(weight * share / shares.total);
      if (posterior == 0) continue;
      stats.counts[g] += posterior;
      AddMoments(features.Row(t), posterior, stats.sums.RowData(g), stats.squares.RowData(g));
    }
    log_likelihood += OnGrid(weight * shares.LogLikelihood());
  });
  return log_likelihood;
}

void AddMixtureStats(const MixtureStats& stats, MixtureStats& sum) {
  if (stats.sums.rows() != sum.sums.rows() || stats.sums.cols() != sum.sums.cols()) {
    Fail("the statistics differ in shape; were they made with different models?");
  }
  AddScaled(1, stats.counts, sum.counts);
  AddScaled(1, stats.sums.values(), sum.sums.values());
  AddScaled(1, stats.squares.values(), sum.squares.values());
}

}  // namespace jebena

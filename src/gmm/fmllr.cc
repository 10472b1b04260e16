#include "gmm/fmllr.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/log.h"
#include "base/progress.h"
#include "hmm/aligned_frames.h"
#include "matrix/linalg.h"
#include "table/table.h"

namespace jebena {
namespace {

// The inner sums of k_i and G_i, for those frames of an utterance that have any weight.
class FrameSums {
 public:
  FrameSums(ConstMatrixView features, int dim)
      : features_(features),
        row_of_(features.rows(), -1),
        extended_(features.rows(), dim + 1),
        scaled_means_(features.rows(), dim),
        precisions_(features.rows(), dim) {}

  void Add(int frame, const DiagGmm& gmm, std::span<const float> shares) {
    // Most Gaussians of a mixture are this unlikely, and would change no digit of a sum.
    constexpr float kNegligible = 1e-8;
    const int dim = gmm.dim(), row = RowOf(frame);
    float *scaled_mean = scaled_means_.RowData(row), *precision = precisions_.RowData(row);
    for (int g = 0; g < gmm.size(); ++g) {
      const float share = shares[g];
      if (std::abs(share) < kNegligible) continue;
      count_ += share;
      for (int d = 0; d < dim; ++d) scaled_mean[d] += share * gmm.means_over_variances()(g, d);
      for (int d = 0; d < dim; ++d) precision[d] += share * gmm.inverse_variances()(g, d);
    }
  }

  void AddTo(RowObjective& sums) const {
    if (!std::isfinite(count_)) Fail("a weight is not finite; the posteriors are damaged");
    if (rows_ == 0) return;
    sums.count += count_;
    sums.AddQuadratic(extended_.Rows(0, rows_), precisions_.Rows(0, rows_));
    Gemm(1.0, DoubleMatrix(scaled_means_.Rows(0, rows_)), kTransposed, DoubleMatrix(extended_.Rows(0, rows_)),
         kPlain, 1.0, sums.linear);
  }

 private:
  int RowOf(int frame) {
    if (row_of_[frame] < 0) {
      row_of_[frame] = rows_++;
      *std::copy_n(features_.RowData(frame), features_.cols(), extended_.RowData(row_of_[frame])) = 1;
    }
    return row_of_[frame];
  }

  ConstMatrixView features_;
  std::vector<int> row_of_;
  Matrix extended_, scaled_means_, precisions_;
  int rows_ = 0;
  double count_ = 0;
};

struct Speaker {
  std::string name;
  size_t utterances_left;
  std::optional<FmllrStats> stats;
  Matrix transform;
};

struct SpeakerList {
  explicit SpeakerList(const std::string& spk2utt) {
    for (const auto& [name, utterances] : SequentialReader<std::vector<std::string>>(spk2utt)) {
      for (const std::string& utterance : utterances) {
        if (!awaited.emplace(utterance, speakers.size()).second)
          Fail("{} lists '{}' twice", spk2utt, utterance);
      }
      speakers.push_back({name, utterances.size(), {}, {}});
    }
  }

  std::vector<Speaker> speakers;
  std::map<std::string, size_t> awaited;  // The speaker of each utterance that has not come yet.
};

FreePart FreePartOf(const std::string& type) {
  if (type == "full") return FreePart::kAll;
  if (type == "diag") return FreePart::kDiagonal;
  if (type == "offset" || type == "none") return FreePart::kNone;
  Fail("--fmllr-update-type must be full, diag, offset or none, not '{}'", type);
}

}  // namespace

void FmllrOptions::Register(Options& options) {
  options.Add("fmllr-update-type", &type, "What the transform may change: full, diag, offset or none");
  options.Add("fmllr-min-count", &min_count, "A speaker with no more frames than this gets the identity");
  options.Add("fmllr-num-iters", &sweeps, "How often each row is updated");
  options.Add("spk2utt", &spk2utt, "A table of each speaker's utterances; without it, each is a speaker");
}

void FmllrStats::AddUtterance(ConstMatrixView features, const Posterior& transitions) {
  FrameSums frames(features, model_->dim());
  ShareAmongGaussians(*model_, features, transitions, [&](int t, int pdf, std::span<const float> shares) {
    frames.Add(t, model_->pdfs[pdf], shares);
  });
  frames.AddTo(sums_);
}

void FmllrStats::AddUtterance(ConstMatrixView features, const GaussianPosterior& gaussians) {
  JEBENA_CHECK(gaussians.size() == features.rows());
  CheckFeatures(features, model_->dim());
  FrameSums frames(features, model_->dim());
  for (int t = 0; t < features.rows(); ++t) {
    for (const auto& [pdf, shares] : gaussians[t]) {
      if (pdf < 0 || pdf >= model_->pdfs.size() || shares.size() != model_->pdfs[pdf].size()) {
        Fail("the model has no pdf {} with {} Gaussians; were the posteriors made with another?", pdf,
             shares.size());
      }
      frames.Add(t, model_->pdfs[pdf], shares);
    }
  }
  frames.AddTo(sums_);
}

RowOptimum FmllrStats::Estimate(const FmllrOptions& options, const std::string& speaker) const {
  const FreePart part = FreePartOf(options.type);
  if (options.type != "none") {
    if (count() <= options.min_count) {
      Warn("Not updating fMLLR for {}: its {:.6g} frames are too few for --fmllr-min-count", speaker,
           count());
    } else if (std::optional<RowOptimum> best = Maximize(sums_, part, options.sweeps)) {
      return std::move(*best);
    } else {
      Warn("Not updating fMLLR for {}: its features do not vary in every direction", speaker);
    }
  }
  return {IdentityTransform(model_->dim(), model_->dim() + 1)};
}

template <class Weights>
void EstimateFmllrTable(const GmmModel& model, const FmllrOptions& options,
                        const std::string& features_rspecifier, const std::string& weights_rspecifier,
                        const std::string& transforms_wspecifier) {
  RandomAccessReader<Weights> all_weights(weights_rspecifier);
  TableWriter<Matrix> writer(transforms_wspecifier);
  Progress progress("utterances");
  int missing = 0, misfits = 0;
  double gain = 0, frames = 0;

  const auto add = [&](const Entry<Matrix>& utterance, FmllrStats& stats) {
    const Weights* weights = all_weights.Find(utterance.key);
    if (!weights) {
      Warn("No posteriors for utterance {}", utterance.key);
      ++missing;
    } else if (weights->size() != utterance.value.rows()) {
      Warn("Utterance {} has {} frames but posteriors of {}", utterance.key, utterance.value.rows(),
           weights->size());
      ++misfits;
    } else {
      InContext(utterance.key, [&] { stats.AddUtterance(utterance.value, *weights); });
      progress.Advance();
      return true;
    }
    return false;
  };
  const auto estimate = [&](const char* kind, const std::string& key, const FmllrStats& stats) {
    const RowOptimum best = stats.Estimate(options, key);
    Log("For {} {}, auxf-impr from fMLLR is {:.6g}, over {:.6g} frames.", kind, key,
        best.gain == 0 ? 0 : best.gain / stats.count(), stats.count());
    gain += best.gain;
    frames += stats.count();
    return Matrix(best.transform);
  };

  if (options.spk2utt.empty()) {
    for (const Entry<Matrix>& utterance : SequentialReader<Matrix>(features_rspecifier)) {
      FmllrStats stats(model);
      if (add(utterance, stats)) writer.Write(utterance.key, estimate("utterance", utterance.key, stats));
    }
  } else {
    // The features are read in their own order, so a speaker's utterances need not be neighbours. Statistics
    // are held from the first of them to the last.
    SpeakerList list(options.spk2utt);
    const auto stats_of = [&](Speaker& speaker) -> FmllrStats& {
      return speaker.stats ? *speaker.stats : speaker.stats.emplace(model);
    };
    const auto finish = [&](Speaker& speaker) {
      speaker.transform = estimate("speaker", speaker.name, stats_of(speaker));
      speaker.stats.reset();
    };
    for (const Entry<Matrix>& utterance : SequentialReader<Matrix>(features_rspecifier)) {
      const auto awaited = list.awaited.extract(utterance.key);
      if (!awaited) continue;
      Speaker& speaker = list.speakers[awaited.mapped()];
      add(utterance, stats_of(speaker));
      if (--speaker.utterances_left == 0) finish(speaker);
    }
    for (const auto& awaited : list.awaited) Warn("No features for utterance {}", awaited.first);
    misfits += static_cast<int>(list.awaited.size());
    for (Speaker& speaker : list.speakers) {
      if (speaker.transform.empty()) finish(speaker);
      writer.Write(speaker.name, speaker.transform);
    }
  }
  Log("Done {} files, {} with no posts, {} with other errors.", progress.done(), missing, misfits);
  if (progress.done() == 0) Fail("no utterance has both features and posteriors that fit them");
  Log("Overall fMLLR auxf impr per frame is {:.6g} over {:.7g} frames.", gain == 0 ? 0 : gain / frames,
      frames);
  writer.Commit();
}

template void EstimateFmllrTable<Posterior>(const GmmModel&, const FmllrOptions&, const std::string&,
                                            const std::string&, const std::string&);
template void EstimateFmllrTable<GaussianPosterior>(const GmmModel&, const FmllrOptions&, const std::string&,
                                                    const std::string&, const std::string&);

}  // namespace jebena

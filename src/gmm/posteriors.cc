#include "gmm/posteriors.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/log.h"
#include "base/progress.h"
#include "gmm/frame_block.h"
#include "hmm/aligned_frames.h"
#include "matrix/matrix_io.h"
#include "table/table.h"

namespace jebena {
namespace {

struct PdfAtFrame {
  int pdf, frame;
  float weight;
};

// The entries of frames [first, end), sorted by pdf and then frame, with one for each such pair.
void GatherByPdf(const TransitionModel& model, const Posterior& transitions, int first, int end,
                 std::vector<PdfAtFrame>& entries) {
  entries.clear();
  for (int t = first; t < end; ++t) {
    const auto earlier = std::ssize(entries);
    for (const auto& [id, weight] : transitions[t]) {
      model.CheckId(id);
      if (!std::isfinite(weight)) Fail("frame {} has the weight {}; the posteriors are damaged", t, weight);
      const int pdf = model.Pdf(id);
      const auto same = std::ranges::find(entries.begin() + earlier, entries.end(), pdf, &PdfAtFrame::pdf);
      if (same == entries.end()) {
        entries.push_back({pdf, t, weight});
      } else {
        same->weight += weight;
      }
    }
  }
  std::ranges::sort(entries, {}, [](const PdfAtFrame& entry) { return std::pair{entry.pdf, entry.frame}; });
}

}  // namespace

GaussianPosterior Codec<GaussianPosterior>::Read(Reader& in) {
  GaussianPosterior posterior;
  for (int frames = in.Count(); frames > 0; --frames) {
    auto& frame = posterior.emplace_back();
    for (int entries = in.Count(); entries > 0; --entries) {
      const int pdf = in.Int();
      frame.emplace_back(pdf, ReadVector(in));
    }
  }
  return posterior;
}

void Codec<GaussianPosterior>::Write(Writer& out, const Value& value) {
  out.Int(static_cast<int>(value.size()));
  for (const auto& frame : value) {
    out.Int(static_cast<int>(frame.size()));
    for (const auto& [pdf, shares] : frame) WriteVector(out.Int(pdf), shares);
  }
  out.Newline();
}

void WeightPhones(const TransitionModel& model, std::span<const int> phones, float scale, bool whole_frames,
                  Posterior& transitions) {
  const auto scale_of = [&](int id) {
    model.CheckId(id);
    return std::ranges::find(phones, model.Phone(id)) != phones.end() ? scale : 1;
  };
  for (auto& frame : transitions) {
    float total = 0, scaled = 0;
    for (auto& [id, weight] : frame) {
      const float product = weight * scale_of(id);
      total += weight;
      scaled += product;
      if (!whole_frames) weight = product;
    }
    if (whole_frames && total != 0) {
      for (auto& entry : frame) entry.second *= scaled / total;
    }
    std::erase_if(frame, [](const auto& entry) { return entry.second == 0; });
  }
}

RandomPruner::RandomPruner(float threshold, const std::string& utterance)
    : threshold_(threshold), random_(Random(0, "prune").For(utterance)) {
  if (!(threshold >= 0)) Fail("--rand-prune must not be negative");
}

float RandomPruner::operator()(float weight) {
  if (std::abs(weight) >= threshold_) return weight;
  return random_.Uniform() * threshold_ < std::abs(weight) ? std::copysign(threshold_, weight) : 0;
}

Posterior PdfPosterior(const TransitionModel& model, const Posterior& transitions, RandomPruner prune) {
  Posterior pdfs(transitions.size());
  std::vector<PdfAtFrame> entries;
  for (int t = 0; t < transitions.size(); ++t) {
    GatherByPdf(model, transitions, t, t + 1, entries);
    for (const PdfAtFrame& entry : entries) {
      if (const float weight = prune(entry.weight); weight != 0) pdfs[t].emplace_back(entry.pdf, weight);
    }
  }
  return pdfs;
}

void Likelihood::Report() const {
  Log("Overall avg like per frame (Gaussian only) = {:.6g} over {:.7g} frames.", total / frames, frames);
}

Likelihood ShareAmongGaussians(const GmmModel& model, ConstMatrixView features, const Posterior& transitions,
                               FunctionRef<void(int, int, std::span<const float>)> visit) {
  JEBENA_CHECK(transitions.size() == features.rows());
  CheckFeatures(features, model.dim());
  Likelihood likelihood;
  FrameBlock block;
  FrameBlock::PerFrame scores{};
  std::vector<PdfAtFrame> entries;
  std::vector<float> shares;
  for (int first = 0; first < features.rows(); first += FrameBlock::kFrames) {
    GatherByPdf(model.transitions, transitions, first, std::min(first + FrameBlock::kFrames, features.rows()),
                entries);
    if (!entries.empty()) block.Load(features, first);
    int scored = -1;
    for (const auto& [pdf, frame, weight] : entries) {
      if (pdf != scored) scores = block.LogLikelihoods(model.pdfs[pdf]);
      scored = pdf;
      shares.resize(model.pdfs[pdf].size());
      for (int g = 0; g < shares.size(); ++g) shares[g] = weight * block.Posteriors(g)[frame - first];
      visit(frame, pdf, shares);
      likelihood.Add({double{weight} * scores[frame - first], weight});
    }
  }
  return likelihood;
}

GaussianPosterior GaussianPosteriorOf(const GmmModel& model, ConstMatrixView features,
                                      const Posterior& transitions, RandomPruner prune,
                                      Likelihood& likelihood) {
  GaussianPosterior gaussians(transitions.size());
  likelihood.Add(
      ShareAmongGaussians(model, features, transitions, [&](int t, int pdf, std::span<const float> shares) {
        std::vector<float> kept(shares.size());
        std::ranges::transform(shares, kept.begin(), std::ref(prune));
        if (std::ranges::count(kept, 0) < kept.size()) gaussians[t].emplace_back(pdf, std::move(kept));
      }));
  return gaussians;
}

void ForEachSoftAlignment(const std::string& features_rspecifier, const std::string& posteriors_rspecifier,
                          FunctionRef<void(const std::string&, ConstMatrixView, const Posterior&)> use) {
  RandomAccessReader<Posterior> posteriors(posteriors_rspecifier);
  Progress progress("utterances");
  int missing = 0, misfits = 0;
  for (const Entry<Matrix>& entry : SequentialReader<Matrix>(features_rspecifier)) {
    const Posterior* posterior = posteriors.Find(entry.key);
    if (!posterior) {
      Warn("No posteriors for utterance {}", entry.key);
      ++missing;
    } else if (posterior->size() != entry.value.rows()) {
      Warn("Utterance {} has {} frames but posteriors of {}", entry.key, entry.value.rows(),
           posterior->size());
      ++misfits;
    } else {
      InContext(entry.key, [&] { use(entry.key, entry.value, *posterior); });
      progress.Advance();
    }
  }
  if (progress.done() == 0) Fail("no utterance has both features and posteriors that fit them");
  Log("Done {} files, {} with no posteriors, {} with other errors.", progress.done(), missing, misfits);
}

}  // namespace jebena

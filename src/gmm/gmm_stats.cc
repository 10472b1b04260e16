#include "gmm/gmm_stats.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/log.h"
#include "gmm/aligned_stats.h"
#include "gmm/moments.h"
#include "gmm/posteriors.h"
#include "hmm/aligned_frames.h"
#include "hmm/exact_sum.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

// A bit each for means, variances, weights and transitions. In binary, an unsigned number of two bytes.
constexpr uint16_t kAllParts = 15, kMeansAndVariances = 3;
constexpr int8_t kUnsignedShortMark = -2;

int ReadParts(Reader& in) {
  if (!in.binary()) return in.Int();
  return in.Raw<int8_t>() == kUnsignedShortMark ? in.Raw<uint16_t>() : 0;
}

void CheckSums(std::span<const double> sums, bool may_be_negative) {
  for (const double sum : sums) {
    if (!std::isfinite(sum) || (sum < 0 && !may_be_negative)) {
      Fail("found the impossible sum {}; the statistics are damaged", sum);
    }
  }
}

void AddSums(std::span<const double> from, std::span<double> to) {
  if (from.size() != to.size()) Fail("the statistics differ in shape; were they made with different models?");
  for (size_t i = 0; i < to.size(); ++i) to[i] += from[i];
}

// The moments take the rounded posterior too, or a variance would gain the error times the squared mean.
void AddFrame(std::span<const float> frame, float posterior, int g, MixtureStats& mixture) {
  const double weight = OnGrid(posterior);
  if (weight == 0) return;
  mixture.counts[g] += weight;
  AddMomentsInLanes(frame, weight, mixture.sums.RowData(g), mixture.squares.RowData(g));
}

}  // namespace

MixtureStats MixtureStats::Read(Reader& in) {
  in.Expect("<GMMACCS>");
  in.Expect("<VECSIZE>");
  const int dim = in.Count();
  in.Expect("<NUMCOMPONENTS>");
  const int size = in.Count();
  in.Expect("<FLAGS>");
  if ((ReadParts(in) & kMeansAndVariances) != kMeansAndVariances)
    Fail("the statistics lack means or variances");
  MixtureStats stats(0, 0);
  in.Expect("<OCCUPANCY>");
  stats.counts = ReadVector<double>(in);
  in.Expect("<MEANACCS>");
  stats.sums = ReadMatrix<double>(in);
  in.Expect("<DIAGVARACCS>");
  stats.squares = ReadMatrix<double>(in);
  in.Expect("</GMMACCS>");
  for (const DoubleMatrix* part : {&stats.sums, &stats.squares}) {
    if (stats.counts.size() != size || part->rows() != size || part->cols() != dim) {
      Fail("the sums of a GMM differ in size; the statistics are damaged");
    }
    CheckSums(part->values(), true);
  }
  CheckSums(stats.counts, false);
  return stats;
}

// Kaldi rounds these to single precision, but reads either.
void MixtureStats::Write(Writer& out) const {
  out.Token("<GMMACCS>").Token("<VECSIZE>").Int(sums.cols()).Token("<NUMCOMPONENTS>").Int(sums.rows());
  out.Token("<FLAGS>");
  out.binary() ? out.Raw(kUnsignedShortMark).Raw(kAllParts) : out.Int(kAllParts);
  WriteVector(out.Token("<OCCUPANCY>"), counts);
  WriteMatrix(out.Token("<MEANACCS>"), sums);
  WriteMatrix(out.Token("<DIAGVARACCS>"), squares);
  out.Token("</GMMACCS>");
}

double MixtureStats::TotalCount() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

GmmStats GmmStats::For(const GmmModel& model) { return For(model, model.dim()); }

GmmStats GmmStats::For(const GmmModel& model, int dim) {
  GmmStats stats;
  stats.transition_counts.resize(model.transitions.num_ids() + 1);
  for (const DiagGmm& gmm : model.pdfs) stats.pdfs.emplace_back(gmm.size(), dim);
  return stats;
}

GmmStats GmmStats::Read(Reader& in) {
  GmmStats stats;
  stats.transition_counts = ReadVector<double>(in);
  CheckSums(stats.transition_counts, false);
  in.Expect("<NUMPDFS>");
  for (int count = in.Count(); count > 0; --count) stats.pdfs.push_back(MixtureStats::Read(in));
  in.Expect("<total_like>");
  stats.log_likelihood = in.Double();
  in.Expect("<total_frames>");
  stats.frames = in.Double();
  return stats;
}

void GmmStats::Write(Writer& out) const {
  WriteVector(out, transition_counts);
  out.Token("<NUMPDFS>").Int(static_cast<int>(pdfs.size()));
  for (const MixtureStats& mixture : pdfs) mixture.Write(out);
  out.Token("<total_like>").Double(log_likelihood).Token("<total_frames>").Double(frames);
}

void GmmStats::AddUtterance(const GmmModel& model, ConstMatrixView features, std::span<const int> alignment) {
  AlignedStats aligned(model, *this);
  aligned.Add(features, alignment);
  aligned.Flush();
}

void GmmStats::AddUtterance(const GmmModel& model, ConstMatrixView features, const Posterior& transitions,
                            ConstMatrixView other_features) {
  if (other_features.rows() != features.rows()) {
    Fail("the first features have {} frames and the second {}", features.rows(), other_features.rows());
  }
  CheckFeatures(other_features, pdfs[0].sums.cols());
  const Likelihood likelihood =
      ShareAmongGaussians(model, features, transitions, [&](int t, int pdf, std::span<const float> shares) {
        for (int g = 0; g < shares.size(); ++g) AddFrame(other_features.Row(t), shares[g], g, pdfs[pdf]);
      });
  for (const auto& frame : transitions) {
    for (const auto& [id, weight] : frame) transition_counts[id] += OnGrid(weight);
  }
  log_likelihood += OnGrid(likelihood.total);
  frames += OnGrid(likelihood.frames);
}

void GmmStats::Add(const GmmStats& other) {
  AddSums(other.transition_counts, transition_counts);
  if (other.pdfs.size() != pdfs.size())
    Fail("cannot add statistics of {} pdfs to {}", other.pdfs.size(), pdfs.size());
  for (size_t pdf = 0; pdf < pdfs.size(); ++pdf) {
    AddSums(other.pdfs[pdf].counts, pdfs[pdf].counts);
    AddSums(other.pdfs[pdf].sums.values(), pdfs[pdf].sums.values());
    AddSums(other.pdfs[pdf].squares.values(), pdfs[pdf].squares.values());
  }
  const auto too_large = [](const MixtureStats& mixture) {
    return std::ranges::any_of(mixture.squares.values(), [](double sum) { return sum >= kLargestExactSum; });
  };
  if (std::ranges::any_of(pdfs, too_large)) {
    Warn("Some sums are too large to be exact; the model's last bits may follow the number of jobs");
  }
  log_likelihood += other.log_likelihood;
  frames += other.frames;
}

void GmmStats::CheckShape(const GmmModel& model) const {
  const auto fits = [](const MixtureStats& mixture, const DiagGmm& gmm) {
    return mixture.sums.rows() == gmm.size() && mixture.sums.cols() == gmm.dim();
  };
  if (!std::ranges::equal(pdfs, model.pdfs, fits) ||
      transition_counts.size() != model.transitions.num_ids() + 1) {
    Fail("the statistics do not have the shape of the model; were they made with another?");
  }
}

std::vector<float> GmmStats::Occupancies() const {
  std::vector<float> occupancies;
  for (const MixtureStats& mixture : pdfs) occupancies.push_back(static_cast<float>(mixture.TotalCount()));
  return occupancies;
}

}  // namespace jebena

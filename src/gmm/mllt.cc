#include "gmm/mllt.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "hmm/exact_sum.h"
#include "matrix/symmetric.h"

namespace jebena {

MlltStats MlltStats::Read(Reader& in) {
  in.Expect("<MlltAccs>");
  const double count = in.Double();
  const int dim = in.Count();
  in.Expect("<G>");
  std::vector<double> values;
  for (int i = 0; i < dim; ++i) {
    const DoubleMatrix g = ReadSymmetric(in);
    if (g.rows() != dim) Fail("the MLLT statistics are not of dimension {}, as their header says", dim);
    values.resize(values.size() + PackedSize(dim));
    PackSymmetric(g, std::span(values).last(PackedSize(dim)));
  }
  in.Expect("</MlltAccs>");
  if (dim == 0 || !std::isfinite(count) ||
      !std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) {
    Fail("the MLLT statistics are damaged");
  }
  MlltStats stats(dim);
  stats.sums_.count = count;
  std::ranges::copy(values, stats.sums_.quadratic.data());
  return stats;
}

void MlltStats::Write(Writer& out) const {
  out.Token("<MlltAccs>").Newline().Double(count()).Int(dim()).Token("<G>").Newline();
  for (int i = 0; i < dim(); ++i) WriteSymmetric(out, sums_.Quadratic(i));
  out.Token("</MlltAccs>").Newline();
}

Likelihood MlltStats::AddUtterance(const GmmModel& model, ConstMatrixView features,
                                   const Posterior& transitions, RandomPruner prune) {
  JEBENA_CHECK(model.dim() == dim());
  RowObjective utterance(dim(), dim());
  constexpr int kMostRows = 4096;
  std::vector<float> offsets, weights;
  int rows = 0;
  const auto flush = [&] {
    utterance.AddQuadratic({offsets.data(), rows, dim()}, {weights.data(), rows, dim()});
    offsets.clear(), weights.clear();
    rows = 0;
  };
  const Likelihood likelihood =
      ShareAmongGaussians(model, features, transitions, [&](int t, int pdf, std::span<const float> shares) {
        const DiagGmm& gmm = model.pdfs[pdf];
        for (int g = 0; g < gmm.size(); ++g) {
          const auto share = static_cast<float>(OnGrid(prune(shares[g])));
          if (share == 0) continue;
          utterance.count += share;
          for (int d = 0; d < dim(); ++d) {
            const float precision = gmm.inverse_variances()(g, d);
            offsets.push_back(features(t, d) - gmm.means_over_variances()(g, d) / precision);
            weights.push_back(share * precision);
          }
          if (++rows == kMostRows) flush();
        }
      });
  flush();
  sums_.count += utterance.count;
  std::ranges::transform(sums_.quadratic.values(), utterance.quadratic.values(), sums_.quadratic.data(),
                         [](double sum, double term) { return sum + OnCoarseGrid(term); });
  return likelihood;
}

void MlltStats::Add(const MlltStats& other) {
  if (other.dim() != dim())
    Fail("statistics of dimension {} cannot be added to those of {}", other.dim(), dim());
  sums_.count += other.count();
  std::ranges::transform(sums_.quadratic.values(), other.sums_.quadratic.values(), sums_.quadratic.data(),
                         std::plus());
}

RowOptimum MlltStats::Estimate() const {
  constexpr int kSweeps = 200;
  std::optional<RowOptimum> best = Maximize(sums_, FreePart::kAll, kSweeps);
  if (!best) {
    Fail(
        "{:.0f} frames do not span the {} dimensions of the features; use more data or a lower --rand-prune, "
        "and no constant feature",
        count(), dim());
  }
  return std::move(*best);
}

}  // namespace jebena

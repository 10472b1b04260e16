#include "ivector/extractor_update.h"

#include <numeric>

#include "base/log.h"
#include "ivector/dense.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

// a b a'.
DoubleMatrix Sandwich(ConstDoubleMatrixView a, ConstDoubleMatrixView b) {
  return Product(Product(a, kPlain, b, kPlain), kPlain, a, kTransposed);
}

// The scatter of Gaussian g's frames about M w.
DoubleMatrix Residual(const ExtractorStats& stats, int g, const DoubleMatrix& moments,
                      const DoubleMatrix& projection) {
  DoubleMatrix scatter = Sandwich(projection, moments);
  AddScaled(1, stats.frame_scatters[g].values(), scatter.values());
  Gemm(-1.0, projection, kPlain, stats.CrossOf(g), kTransposed, 1.0, scatter);
  Gemm(-1.0, stats.CrossOf(g), kPlain, projection, kTransposed, 1.0, scatter);
  return scatter;
}

double ExpectedScore(const DoubleMatrix& precision, const DoubleMatrix& residual, double count) {
  DoubleMatrix factor = precision;
  const std::optional<double> log_determinant = FactorCholesky(factor);
  if (!log_determinant) Fail("a covariance is singular; are some dimensions of the features constant?");
  return (count * *log_determinant - InnerProduct(precision.values(), residual.values())) / 2;
}

// Updates the M_g of the chosen Gaussians, and gives their new residuals. Returns the gain.
double UpdateProjections(const ExtractorStats& stats, const std::vector<int>& chosen, ThreadPool& pool,
                         IvectorExtractor& extractor, std::vector<DoubleMatrix>& residuals) {
  std::vector<double> gains(chosen.size());
  pool.Run(static_cast<int>(chosen.size()), [&](int i, int) {
    const int g = chosen[i];
    DoubleMatrix moments(stats.ivector_dim(), stats.ivector_dim());
    UnpackSymmetric(stats.moments.Row(g), moments);
    const DoubleMatrix before = Residual(stats, g, moments, extractor.projections[g]);
    if (DoubleMatrix inverse = moments; InvertPositive(inverse)) {
      extractor.projections[g] = Product(stats.CrossOf(g), kPlain, inverse, kPlain);
    } else {
      Warn("The statistics of Gaussian {} are singular, so its projection stays as it is", g);
    }
    residuals[i] = Residual(stats, g, moments, extractor.projections[g]);
    const std::span<const double> precision = extractor.precisions[g].values();
    gains[i] =
        (InnerProduct(precision, before.values()) - InnerProduct(precision, residuals[i].values())) / 2;
  });
  return std::accumulate(gains.begin(), gains.end(), 0.0);
}

// No direction of a covariance may fall below a share of the average covariance. In the basis where that
// floor is the identity, this floors the eigenvalues at one. Returns the gain.
double UpdateVariances(const ExtractorStats& stats, const std::vector<int>& chosen,
                       const std::vector<DoubleMatrix>& residuals, double share, ThreadPool& pool,
                       IvectorExtractor& extractor) {
  constexpr double kWidestRange = 1e4;
  double count = 0;
  for (const int g : chosen) count += stats.counts[g];
  DoubleMatrix floor(stats.feature_dim(), stats.feature_dim());
  for (const DoubleMatrix& residual : residuals) AddScaled(share / count, residual.values(), floor.values());
  const EigenDecomposition floor_axes(std::move(floor));
  const DoubleMatrix whitening = floor_axes.ScaledVectors(-0.5, floor_axes.values[0] / kWidestRange);

  std::vector<double> gains(chosen.size());
  pool.Run(static_cast<int>(chosen.size()), [&](int i, int) {
    const double n = stats.counts[chosen[i]];
    DoubleMatrix& precision = extractor.precisions[chosen[i]];
    const double before = ExpectedScore(precision, residuals[i], n);
    EigenDecomposition axes(Sandwich(whitening, residuals[i]));
    for (double& value : axes.values) value /= n;
    std::ranges::fill(precision.values(), 0);
    AddGram(Product(axes.ScaledVectors(-0.5, 1), kPlain, whitening, kPlain), precision);
    gains[i] = ExpectedScore(precision, residuals[i], n) - before;
  });
  return std::accumulate(gains.begin(), gains.end(), 0.0);
}

// The Householder reflection that takes x to |x| e_0.
DoubleMatrix ReflectionToFirstAxis(std::vector<double> x) {
  const int dim = static_cast<int>(x.size());
  DoubleMatrix reflection(dim, dim);
  for (int d = 0; d < dim; ++d) reflection(d, d) = 1;
  x[0] -= std::sqrt(InnerProduct(x, x));
  if (const double square = InnerProduct(x, x); square > 0) AddOuterProduct(-2 / square, x, reflection);
  return reflection;
}

// Rotates all axes but the first so that the average M_g' P_g M_g is diagonal, with the axes that matter most
// first. A has then little outside its diagonal, and conjugate gradients converge in a few steps.
void Diagonalize(ThreadPool& pool, IvectorExtractor& extractor) {
  const int dim = extractor.ivector_dim();
  if (dim == 1) return;
  const PosteriorFactors factors(extractor, pool);
  std::vector<double> packed(PackedSize(dim));
  for (int g = 0; g < extractor.size(); ++g)
    AddScaled(extractor.weights[g], factors.quadratic.Row(g), packed);
  DoubleMatrix average(dim, dim);
  UnpackSymmetric(packed, average);
  const EigenDecomposition axes(DoubleMatrix(average.Rows(1, dim - 1).Cols(1, dim - 1)));
  pool.Run(extractor.size(), [&](int g, int) {
    const DoubleMatrixView rest = extractor.projections[g].Cols(1, dim - 1);
    rest.CopyFrom(Product(rest, kPlain, axes.vectors, kTransposed));
  });
}

// With the i-vectors' covariance V' D V and the reflection H, the new w is H D^-1/2 V w. Returns the gain.
double UpdatePrior(const ExtractorStats& stats, ThreadPool& pool, IvectorExtractor& extractor) {
  constexpr double kLeastVariance = 1e-7;
  const int dim = stats.ivector_dim();
  std::vector<double> mean(dim), white_mean(dim);
  AddScaled(1 / stats.utterances, stats.ivector_sum, mean);
  DoubleMatrix covariance(dim, dim);
  AddScaled(1 / stats.utterances, stats.ivector_scatter.values(), covariance.values());
  AddOuterProduct(-1, mean, covariance);
  const EigenDecomposition axes(std::move(covariance));
  Log("Eigenvalues of iVector covariance range from {:.6g} to {:.6g}", axes.values.back(), axes.values[0]);

  const DoubleMatrix whitening = axes.ScaledVectors(-0.5, kLeastVariance);
  for (int d = 0; d < dim; ++d) white_mean[d] = InnerProduct(whitening.Row(d), mean);
  const DoubleMatrix new_to_old = Product(axes.ScaledVectors(0.5, kLeastVariance), kTransposed,
                                          ReflectionToFirstAxis(white_mean), kPlain);
  pool.Run(extractor.size(), [&](int g, int) {
    extractor.projections[g] = Product(extractor.projections[g], kPlain, new_to_old, kPlain);
  });

  // The divergence of the old prior from the new one, for each utterance.
  mean[0] -= extractor.prior_offset;
  double divergence = InnerProduct(mean, mean);
  for (const double value : axes.values) divergence += value - 1 - std::log(std::max(value, kLeastVariance));
  extractor.prior_offset = std::sqrt(InnerProduct(white_mean, white_mean));
  return stats.utterances * divergence / 2;
}

}  // namespace

void ExtractorUpdateOptions::Register(Options& options) {
  options.Add("gaussian-min-count", &min_count, "A Gaussian with a smaller count is not updated");
  options.Add("variance-floor-factor", &variance_floor, "The least covariance, as a share of the average");
  options.Add("diagonalize", &diagonalize, "Order the dimensions of i-vectors by their importance");
  options.Add("num-threads", &threads, "0 takes the free cores; the model is the same");
}

ExtractorGains UpdateExtractor(const ExtractorStats& stats, const ExtractorUpdateOptions& options,
                               IvectorExtractor& extractor) {
  if (stats.size() != extractor.size() || stats.feature_dim() != extractor.feature_dim() ||
      stats.ivector_dim() != extractor.ivector_dim()) {
    Fail("the statistics do not have the shape of the model; were they made with another?");
  }
  if (!(options.variance_floor > 0 && options.variance_floor <= 1) || options.threads < 0) {
    Fail("--variance-floor-factor must be above 0 and at most 1, and --num-threads not negative");
  }
  std::vector<int> chosen;
  for (int g = 0; g < stats.size(); ++g) {
    if (stats.counts[g] >= options.min_count && stats.counts[g] > 0) chosen.push_back(g);
  }
  if (chosen.empty() || !(stats.utterances > 0)) {
    Fail("no Gaussian has a count of {}; use more data or fewer Gaussians, or lower --gaussian-min-count",
         options.min_count);
  }
  if (chosen.size() < stats.size()) {
    Warn("{} of {} Gaussians have a count below {} and are not updated", stats.size() - chosen.size(),
         stats.size(), options.min_count);
  }
  ThreadPool pool(std::min(options.threads, FreeCores()));
  std::vector<DoubleMatrix> residuals(chosen.size());
  ExtractorGains gains;
  gains.projections = UpdateProjections(stats, chosen, pool, extractor, residuals);
  gains.variances = UpdateVariances(stats, chosen, residuals, options.variance_floor, pool, extractor);
  gains.prior = UpdatePrior(stats, pool, extractor);
  if (options.diagonalize) Diagonalize(pool, extractor);
  return gains;
}

}  // namespace jebena

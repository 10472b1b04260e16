#include "ivector/extractor.h"

#include "base/random.h"
#include "ivector/dense.h"
#include "matrix/matrix_io.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

constexpr int kLargestIvector = 4096;

void Check(const IvectorExtractor& extractor) {
  bool sound = extractor.size() > 0 && extractor.projections.size() == extractor.size() &&
               !extractor.projections[0].empty() && extractor.ivector_dim() <= kLargestIvector;
  for (int g = 0; sound && g < extractor.size(); ++g) {
    const DoubleMatrix& projection = extractor.projections[g];
    sound = projection.rows() == extractor.feature_dim() && projection.cols() == extractor.ivector_dim() &&
            extractor.precisions[g].rows() == extractor.feature_dim();
  }
  if (!sound) Fail("the parts of the i-vector extractor differ in size; the model is damaged");
  for (int g = 0; g < extractor.size(); ++g) {
    DoubleMatrix factor = extractor.precisions[g];
    if (!FactorCholesky(factor) || !AllFinite(extractor.projections[g].values()) ||
        !std::isfinite(extractor.weights[g] + extractor.prior_offset) || extractor.weights[g] < 0) {
      Fail("Gaussian {} has a value that is not finite, or a variance or weight that is not positive", g);
    }
  }
}

}  // namespace

IvectorExtractor IvectorExtractor::From(const FullGmm& gmm, int ivector_dim, int seed) {
  // So large that the prior's unit variance hardly scales the means.
  constexpr double kFirstOffset = 100;
  if (ivector_dim < 1 || ivector_dim > kLargestIvector) {
    Fail("--ivector-dim must be from 1 to {}, not {}", kLargestIvector, ivector_dim);
  }
  IvectorExtractor extractor{{gmm.weights.begin(), gmm.weights.end()}, {}, gmm.precisions, kFirstOffset};
  for (int g = 0; g < extractor.size(); ++g) {
    DoubleMatrix covariance = gmm.precisions[g];
    if (!InvertPositive(covariance)) Fail("the covariance of Gaussian {} is not positive definite", g);
    const DoubleMatrix scaled_mean(gmm.scaled_means.Rows(g, 1));
    DoubleMatrix& projection = extractor.projections.emplace_back(covariance.rows(), ivector_dim);
    Random random = Random(seed, "i-vector extractor").For(g);
    for (double& x : projection.values()) x = random.Gaussian();
    Gemm(1 / kFirstOffset, covariance, kPlain, scaled_mean, kTransposed, 0.0, projection.Cols(0, 1));
  }
  Check(extractor);
  return extractor;
}

IvectorExtractor IvectorExtractor::Read(Reader& in) {
  IvectorExtractor extractor;
  in.Expect("<IvectorExtractor>");
  in.Expect("<w>");
  if (!ReadMatrix<double>(in).empty()) Fail("an extractor made with --use-weights=true is not supported");
  in.Expect("<w_vec>");
  extractor.weights = ReadVector<double>(in);
  in.Expect("<M>");
  const int size = in.Count();
  for (int g = 0; g < size; ++g) extractor.projections.push_back(ReadMatrix<double>(in));
  in.Expect("<SigmaInv>");
  for (int g = 0; g < size; ++g) extractor.precisions.push_back(ReadSymmetric(in));
  in.Expect("<IvectorOffset>");
  extractor.prior_offset = in.Double();
  in.Expect("</IvectorExtractor>");
  Check(extractor);
  return extractor;
}

void IvectorExtractor::Write(Writer& out) const {
  WriteMatrix(out.Token("<IvectorExtractor>").Token("<w>"), ConstDoubleMatrixView());
  WriteVector(out.Token("<w_vec>"), weights);
  out.Token("<M>").Int(size());
  for (const DoubleMatrix& projection : projections) WriteMatrix(out, projection);
  out.Token("<SigmaInv>");
  for (const DoubleMatrix& precision : precisions) WriteSymmetric(out, precision);
  out.Token("<IvectorOffset>").Double(prior_offset).Token("</IvectorExtractor>");
}

PosteriorFactors::PosteriorFactors(const IvectorExtractor& extractor, ThreadPool& pool)
    : quadratic(extractor.size(), PackedSize(extractor.ivector_dim())),
      linear(extractor.size() * extractor.feature_dim(), extractor.ivector_dim()) {
  pool.Run(extractor.size(), [&](int g, int) {
    const DoubleMatrixView scaled = linear.Rows(g * extractor.feature_dim(), extractor.feature_dim());
    Gemm(1.0, extractor.precisions[g], kPlain, extractor.projections[g], kPlain, 0.0, scaled);
    PackSymmetric(Product(extractor.projections[g], kTransposed, scaled, kPlain), quadratic.Row(g));
  });
}

}  // namespace jebena

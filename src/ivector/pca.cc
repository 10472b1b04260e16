#include "ivector/pca.h"

#include "hmm/aligned_frames.h"
#include "ivector/dense.h"
#include "matrix/symmetric.h"

namespace jebena {

void PcaStats::Add(ConstMatrixView vectors) {
  if (vectors.empty()) return;
  if (count_ == 0) {
    sum_.resize(vectors.cols());
    scatter_ = DoubleMatrix(vectors.cols(), vectors.cols());
  }
  CheckFeatures(vectors, scatter_.rows());
  for (int r = 0; r < vectors.rows(); ++r) AddScaled(1, vectors.Row(r), sum_);
  AddGram(DoubleMatrix(vectors), scatter_);
  count_ += vectors.rows();
}

PcaStats::Result PcaStats::Estimate(bool center, bool whiten) const {
  constexpr double kLeastVariance = 1e-15;
  if (count_ == 0) Fail("there are no frames to analyse");
  const int dim = scatter_.rows();
  const double share = 1 / static_cast<double>(count_);
  DoubleMatrix covariance(dim, dim);
  AddScaled(share, scatter_.values(), covariance.values());
  AddOuterProduct(-share * share, sum_, covariance);

  const EigenDecomposition eigen(std::move(covariance));
  const DoubleMatrix directions = whiten ? eigen.ScaledVectors(-0.5, kLeastVariance) : eigen.vectors;
  Matrix transform(dim, dim + center);
  transform.Cols(0, dim).CopyFrom(directions);
  for (int r = 0; r < dim && center; ++r) {
    transform(r, dim) = static_cast<float>(-share * InnerProduct(directions.Row(r), sum_));
  }
  return {std::move(transform), eigen.values};
}

}  // namespace jebena

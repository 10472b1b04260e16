#include "gmm/diag_gmm.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "matrix/matrix_io.h"

namespace jebena {

DiagGmm::DiagGmm(const std::vector<Gaussian>& components) {
  JEBENA_CHECK(!components.empty());
  means_over_variances_ = inverse_variances_ =
      Matrix(static_cast<int>(components.size()), static_cast<int>(components[0].mean.size()));
  for (int g = 0; g < size(); ++g) {
    const auto& [weight, mean, variance] = components[g];
    JEBENA_CHECK(mean.size() == dim() && variance.size() == dim());
    weights_.push_back(static_cast<float>(weight));
    for (int d = 0; d < dim(); ++d) {
      means_over_variances_(g, d) = static_cast<float>(mean[d] / variance[d]);
      inverse_variances_(g, d) = static_cast<float>(1 / variance[d]);
    }
  }
  ComputeConstants();
  Check();
}

DiagGmm DiagGmm::Read(Reader& in) {
  DiagGmm gmm;
  in.Expect("<DiagGMM>");
  if (in.Accept("<GCONSTS>")) gmm.constants_ = ReadVector(in);
  in.Expect("<WEIGHTS>");
  gmm.weights_ = ReadVector(in);
  in.Expect("<MEANS_INVVARS>");
  gmm.means_over_variances_ = ReadMatrix(in);
  in.Expect("<INV_VARS>");
  gmm.inverse_variances_ = ReadMatrix(in);
  in.Expect("</DiagGMM>");
  if (gmm.inverse_variances_.empty() || gmm.weights_.size() != gmm.size() ||
      gmm.means_over_variances_.rows() != gmm.size() || gmm.means_over_variances_.cols() != gmm.dim()) {
    Fail("the parts of a GMM differ in size; the model is damaged");
  }
  // Somebody may have edited a text model, and left its constants behind.
  if (!in.binary() || gmm.constants_.size() != gmm.size()) gmm.ComputeConstants();
  gmm.Check();
  return gmm;
}

void DiagGmm::Write(Writer& out) const {
  WriteVector(out.Token("<DiagGMM>").Newline().Token("<GCONSTS>"), constants_);
  WriteVector(out.Token("<WEIGHTS>"), weights_);
  WriteMatrix(out.Token("<MEANS_INVVARS>"), means_over_variances_);
  WriteMatrix(out.Token("<INV_VARS>"), inverse_variances_);
  out.Token("</DiagGMM>").Newline();
}

std::vector<Gaussian> DiagGmm::Components() const {
  std::vector<Gaussian> components(size(), {1, std::vector<double>(dim()), std::vector<double>(dim())});
  for (int g = 0; g < size(); ++g) {
    auto& [weight, mean, variance] = components[g];
    weight = weights_[g];
    for (int d = 0; d < dim(); ++d) {
      variance[d] = 1.0 / inverse_variances_(g, d);
      mean[d] = means_over_variances_(g, d) * variance[d];
    }
  }
  return components;
}

void DiagGmm::Check() const {
  const auto finite = [](float x) { return std::isfinite(x); };
  const auto positive = [](float x) { return std::isfinite(x) && x > 0; };
  bool sound = std::ranges::any_of(weights_, positive) &&
               std::ranges::all_of(means_over_variances_.values(), finite) &&
               std::ranges::all_of(inverse_variances_.values(), positive);
  for (int g = 0; g < size(); ++g) {
    sound = sound && (weights_[g] == 0 ? constants_[g] < 0 : positive(weights_[g]) && finite(constants_[g]));
  }
  if (!sound) Fail("a GMM has a parameter that is not finite, or a weight or variance that is not positive");
}

void DiagGmm::ComputeConstants() {
  constants_.resize(size());
  for (int g = 0; g < size(); ++g) {
    double sum = dim() * std::log(2 * std::numbers::pi);
    for (int d = 0; d < dim(); ++d) {
      const double scaled_mean = means_over_variances_(g, d);
      sum += scaled_mean * scaled_mean / inverse_variances_(g, d) - std::log(inverse_variances_(g, d));
    }
    constants_[g] = static_cast<float>(std::log(weights_[g]) - sum / 2);
  }
}

}  // namespace jebena

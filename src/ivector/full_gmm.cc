#include "ivector/full_gmm.h"

#include "matrix/matrix_io.h"
#include "matrix/symmetric.h"

namespace jebena {

FullGmm FullGmm::From(const DiagGmm& gmm) {
  FullGmm full{{gmm.constants().begin(), gmm.constants().end()}, {}, gmm.means_over_variances(), {}};
  for (const Gaussian& gaussian : gmm.Components())
    full.weights.push_back(static_cast<float>(gaussian.weight));
  for (int g = 0; g < gmm.size(); ++g) {
    DoubleMatrix& precision = full.precisions.emplace_back(gmm.dim(), gmm.dim());
    for (int d = 0; d < gmm.dim(); ++d) precision(d, d) = gmm.inverse_variances()(g, d);
  }
  return full;
}

FullGmm FullGmm::Read(Reader& in) {
  FullGmm gmm;
  if (in.PeekToken() == "<DiagGMM>") Fail("this GMM is diagonal; convert it with gmm-global-to-fgmm");
  in.Expect("<FullGMM>");
  if (in.Accept("<GCONSTS>")) gmm.constants = ReadVector(in);
  in.Expect("<WEIGHTS>");
  gmm.weights = ReadVector(in);
  in.Expect("<MEANS_INVCOVARS>");
  gmm.scaled_means = ReadMatrix(in);
  in.Expect("<INV_COVARS>");
  bool sound = !gmm.scaled_means.empty() && gmm.weights.size() == gmm.scaled_means.rows();
  for (size_t g = 0; sound && g < gmm.weights.size(); ++g) {
    sound = gmm.precisions.emplace_back(ReadSymmetric(in)).rows() == gmm.scaled_means.cols();
  }
  if (!sound) Fail("the parts of a GMM differ in size; the model is damaged");
  in.Expect("</FullGMM>");
  return gmm;
}

void FullGmm::Write(Writer& out) const {
  WriteVector(out.Token("<FullGMM>").Newline().Token("<GCONSTS>"), constants);
  WriteVector(out.Token("<WEIGHTS>"), weights);
  WriteMatrix(out.Token("<MEANS_INVCOVARS>"), scaled_means);
  out.Token("<INV_COVARS>");
  for (const DoubleMatrix& precision : precisions) WriteSymmetric<float>(out, precision);
  out.Token("</FullGMM>").Newline();
}

}  // namespace jebena

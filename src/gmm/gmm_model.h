// A GMM acoustic model (final.mdl): the transitions, then a mixture for each pdf.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gmm/diag_gmm.h"
#include "hmm/transition_model.h"

namespace jebena {

struct GmmModel {
  static GmmModel Read(Reader& in);
  void Write(Writer& out) const;

  int dim() const { return pdfs[0].dim(); }
  int NumGaussians() const;
  // Multiplies the likelihood of every pdf that one of the phones can use. Returns how many those are.
  int Boost(std::span<const int> phones, double factor);
  // m = A m, or A m + b if the transform [A b] has one more column than rows.
  void TransformMeans(ConstMatrixView transform);

  TransitionModel transitions;
  std::vector<DiagGmm> pdfs;
};

}  // namespace jebena

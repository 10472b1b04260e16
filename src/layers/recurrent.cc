// The LSTM, and its form for images. Weights start within Glorot's range.
#include <cmath>

#include "layers/component.h"

namespace jebena {
namespace {

float GlorotRange(int inputs_and_outputs) { return std::sqrt(6 / static_cast<float>(inputs_and_outputs)); }

// The forget gate is the second.
void SetBiases(const Settings& s, int gates, MatrixView w) {
  for (int r = 0; r < w.rows(); ++r)
    w(r, s.Int("input-dim")) = r / s.Int("dim") % gates == 1 ? s.Float("forget-bias") : 0;
}

Setting ForgetBias() { return Setting{"forget-bias", 1.0F}.Used(Setting::kForInit); }

// The range is that of each gate's map from the input and the state together.
Tensor ApplyLstm(Component& c, const Scope& scope, const Tensor& x) {
  constexpr int kGates = 4;
  const Settings& s = c.settings;
  const int dim = s.Int("dim");
  Parameter& weights =
      scope.GetProduct(int64_t{kGates} * dim, x.cols() + 1 + dim, [&](MatrixView w, Random& random) {
        FillUniform(w, s.Float("param-range") < 0 ? GlorotRange(x.cols() + 2 * dim) : s.Float("param-range"),
                    random);
        SetBiases(s, kGates, w);
      });
  return Lstm(x, weights, s.Flag("backward"));
}

// The range is that of each of W, U and V by itself.
Tensor ApplyMdlstm(Component& c, const Scope& scope, const Tensor& x) {
  constexpr int kGates = MdlstmPass::kGates;
  const int dim = c.settings.Int("dim");
  return Mdlstm(x, scope.Get(int64_t{DiagonalScan::kDirections} * kGates * dim, x.cols() + 1 + 2 * dim,
                             [&](MatrixView w, Random& random) {
                               FillUniform(w.Cols(0, x.cols()), GlorotRange(x.cols() + kGates * dim), random);
                               FillUniform(w.Cols(x.cols() + 1, 2 * dim), GlorotRange(dim + kGates * dim),
                                           random);
                               SetBiases(c.settings, kGates, w);
                             }));
}

}  // namespace

ComponentType SequenceLstmComponent() {
  return {{Setting::Dim("input-dim"),
           Setting::Dim("dim"),
           {"backward", false},
           Setting{"param-range", -1.0F}.Used(Setting::kForInit),
           ForgetBias()},
          ApplyLstm};
}

ComponentType MdlstmComponent() {
  constexpr int kWidest = 1 << 12;
  return {{Setting::Int("input-dim", 0, 1, kWidest), Setting::Int("dim", 0, 1, kWidest), ForgetBias()},
          ApplyMdlstm};
}

}  // namespace jebena

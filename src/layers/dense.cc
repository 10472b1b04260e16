#include <cmath>

#include "layers/blocks.h"

namespace jebena {

Tensor Dense(const Scope& scope, const Tensor& x, int dim, bool with_bias) {
  Parameter& weights =
      scope.GetProduct(dim, x.cols() + (with_bias ? 1 : 0), [&](MatrixView w, Random& random) {
        FillUniform(w.Cols(0, x.cols()), 1 / std::sqrt(static_cast<float>(x.cols())), random);
      });
  weights.has_bias = with_bias;
  const Parameter* down = scope[kLoraDown].Find();
  if (down == nullptr) return Linear(x, weights);
  const Tensor narrow = Dense(scope[kLoraDown], x, down->rows(), false);
  return Linear(x, weights) + Dense(scope[kLoraUp], narrow, dim, false);
}

Tensor Embedding(const Scope& scope, const Tensor& indices, int count, int dim) {
  return Embed(indices, scope.Get(count, dim, [&](MatrixView w, Random& random) {
    FillUniform(w, std::sqrt(3 / static_cast<float>(dim)), random);
  }));
}

}  // namespace jebena

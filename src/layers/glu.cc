// The gated linear unit of Dauphin et al. (2017).
#include "layers/blocks.h"

namespace jebena {

Tensor Glu(const Tensor& x, int blocks) {
  if (x.cols() % (2 * blocks) != 0) Fail("its dimension is no multiple of its blocks");
  const Tensor whole = x.Stored();
  const int half = x.cols() / (2 * blocks);
  std::vector<Tensor> values, gates;
  for (int first = 0; first < x.cols(); first += 2 * half) {
    values.push_back(whole.Cols(first, half));
    gates.push_back(whole.Cols(first + half, half));
  }
  return Append(values) * Sigmoid(Append(gates));
}

ComponentType GluComponent() {
  return {
      .settings = {Setting::Dim("dim"), Setting::Int("blocks", 1, 1)},
      .apply = [](Component& c, const Scope&, const Tensor& x) { return Glu(x, c.settings.Int("blocks")); },
      .input_dim = [](const Component& c) { return 2 * c.settings.Int("dim"); },
      .activation = "glu"};
}

}  // namespace jebena

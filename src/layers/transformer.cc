// A block of a transformer's encoder, as in Whisper and the wav2vec2 family; and a table of positions.
#include <cmath>

#include "layers/blocks.h"

namespace jebena {
namespace {

Tensor ApplyTransformer(Component& c, const Scope& scope, const Tensor& input) {
  const Settings& s = c.settings;
  const int dim = input.cols(), width = s.Int("width") > 0 ? s.Int("width") : 4 * dim;
  Tensor x = input.Stored();
  const auto add_branch = [&](const Scope& own, const auto& branch) {
    const bool before = s.Flag("pre-norm");
    x = x + Dropout(branch(own, before ? LayerNorm(own["norm"], x) : x), s.Float("dropout-proportion"));
    if (!before) x = LayerNorm(own["norm"], x);
  };
  add_branch(scope["attention"], [&](const Scope& own, const Tensor& y) {
    return MultiHeadAttention(own, y, y, AttentionOf(s), /*rotary=*/false);
  });
  add_branch(scope["feed-forward"], [&](const Scope& own, const Tensor& y) {
    return Dense(own["down"], Gelu(Dense(own["up"], y, width)), dim);
  });
  if (s.Int("adapter-dim") == 0) return x;
  const Scope own = scope["adapter"];
  const Tensor narrow = Dense(own["down"], LayerNorm(own["norm"], x), s.Int("adapter-dim"));
  return x + Dense(own["up"], Map({Formula::kClip, 0, INFINITY}, {narrow}), dim);
}

// The first half of a row has the sines, and the second the cosines.
void FillSinusoids(MatrixView table) {
  const int half = table.cols() / 2;
  for (int i = 0; i < half; ++i) {
    const double frequency = std::pow(10000.0, -1.0 * i / std::max(half - 1, 1));
    for (int t = 0; t < table.rows(); ++t) {
      table(t, i) = static_cast<float>(std::sin(t * frequency));
      table(t, half + i) = static_cast<float>(std::cos(t * frequency));
    }
  }
}

}  // namespace

ComponentType TransformerComponent() {
  return {.settings = AttentionSettings({Setting::Int("width", 0, 0),
                                         {"pre-norm", true},
                                         Setting::Int("adapter-dim", 0, 0),
                                         Setting::Proportion("dropout-proportion", 0)}),
          .apply = ApplyTransformer,
          .layer_kind = "transformer-layer"};
}

ComponentType PositionsComponent() {
  const auto apply = [](Component& c, const Scope& scope, const Tensor& input) {
    const Tensor x = input.Stored();
    Parameter& table =
        scope.Get(c.settings.Int("frames"), x.cols(), [](MatrixView rows, Random&) { FillSinusoids(rows); });
    table.fixed = true;
    return x + EmbedTimes(x, table);
  };
  return {.settings = {Setting::Dim("dim"), Setting::Int("frames", 1500, 1)},
          .apply = apply,
          .layer_kind = "positions-layer"};
}

}  // namespace jebena

// A block of the Conformer (Gulati et al., 2020), with rotary positions, and with a layer norm in its
// convolution branch so that no sequence depends on another. If attention goes by chunks, the convolution is
// causal.
#include "layers/blocks.h"

namespace jebena {
namespace {

Tensor FeedForward(const Scope& scope, const Tensor& x, int expansion) {
  return Dense(scope["down"], Swish(Dense(scope["up"], x, expansion * x.cols())), x.cols());
}

Tensor ConvolutionBranch(const Scope& scope, Tensor x, Window window) {
  const int dim = x.cols();
  x = Glu(Dense(scope["up"], x, 2 * dim));
  x = ConvolutionLayer(scope["depthwise"], x, {.sliding = {dim, 1, window}, .filters = dim, .groups = dim});
  return Dense(scope["down"], Swish(LayerNorm(scope["inner-norm"], x)), dim);
}

Tensor ApplyConformer(Component& c, const Scope& scope, const Tensor& input) {
  const Settings& s = c.settings;
  const Attention attention = AttentionOf(s);
  const Window window{.size = s.Int("kernel"),
                      .padding = attention.chunk > 0 ? Window::kCausal : Window::kSame};
  if (window.size % 2 == 0) Fail("its kernel must be odd");

  Tensor x = input.Stored();
  const auto add_branch = [&](const char* name, float share, const auto& branch) {
    x = x + share * Dropout(branch(scope[name], LayerNorm(scope[name]["norm"], x)),
                            s.Float("dropout-proportion"));
  };
  const auto feed_forward = [&](const Scope& own, const Tensor& y) {
    return FeedForward(own, y, s.Int("expansion"));
  };
  add_branch("first", 0.5F, feed_forward);
  add_branch("attention", 1, [&](const Scope& own, const Tensor& y) {
    return MultiHeadAttention(own, y, y, attention, /*rotary=*/true);
  });
  add_branch("convolution", 1,
             [&](const Scope& own, const Tensor& y) { return ConvolutionBranch(own, y, window); });
  add_branch("second", 0.5F, feed_forward);
  return LayerNorm(scope["norm"], x);
}

}  // namespace

ComponentType ConformerComponent() {
  return {.settings =
              AttentionSettings({Setting::Int("expansion", 4, 1, 64), Setting::Int("kernel", 31, 1, 1 << 12),
                                 Setting::Proportion("dropout-proportion", 0.1F)}),
          .apply = ApplyConformer,
          .layer_kind = "conformer-layer"};
}

}  // namespace jebena

#include "layers/blocks.h"

namespace jebena {
namespace {

constexpr float kNormEpsilon = 1e-5F;

}  // namespace

Tensor LearnedGain(const Scope& scope, const Tensor& x, int period) {
  return Gain(x, scope.Get(2, period, [](MatrixView rows, Random&) { std::ranges::fill(rows.Row(0), 1); }));
}

Tensor LayerNorm(const Scope& scope, const Tensor& x) {
  return LearnedGain(scope, Standardize(x, kNormEpsilon), x.cols());
}

Tensor GroupNorm(const Scope& scope, const Tensor& x, int groups) {
  return LearnedGain(scope, Standardize(x, kNormEpsilon, groups, true), x.cols());
}

// It has no gain of its own.
ComponentType LayerNormComponent() {
  return {{Setting::Dim("dim"), {"over-time", false}, Setting::Positive("epsilon", kNormEpsilon)},
          [](Component& c, const Scope&, const Tensor& x) {
            return Standardize(x, c.settings.Float("epsilon"), 1, c.settings.Flag("over-time"));
          }};
}

ComponentType GainComponent() {
  return {{Setting::Dim("dim"), Setting::Dim("period")},
          [](Component& c, const Scope& scope, const Tensor& x) {
            return LearnedGain(scope, x, c.settings.Int("period"));
          }};
}

ComponentType LearnedLayerNormComponent() {
  return {.settings = {Setting::Dim("dim")},
          .apply = [](Component&, const Scope& scope, const Tensor& x) { return LayerNorm(scope, x); },
          .layer_kind = "layer-norm-layer"};
}

ComponentType GroupNormComponent() {
  return {.settings = {Setting::Dim("dim"), Setting::Int("groups", 1, 1)},
          .apply = [](Component& c, const Scope& scope,
                      const Tensor& x) { return GroupNorm(scope, x, c.settings.Int("groups")); },
          .layer_kind = "group-norm-layer"};
}

}  // namespace jebena

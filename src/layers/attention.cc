#include <numbers>

#include "layers/blocks.h"

namespace jebena {
namespace {

// Rotary positions (Su et al., 2021): in a head of size s, columns n and n + s/2 turn by t 10000^(-2n/s).
class Rotation {
 public:
  Rotation(const Tensor& like, int heads)
      : half_(like.cols() / heads / 2),
        cosines_(Waves(like, kQuarter, kQuarter)),
        sines_(Waves(like, 2 * kQuarter, 0)) {}

  Tensor operator()(const Tensor& x) const {
    std::vector<Tensor> swapped;
    for (int first = 0; first < x.cols(); first += 2 * half_)
      swapped.insert(swapped.end(), {x.Cols(first + half_, half_), x.Cols(first, half_)});
    const Tensor kept = x * cosines_;
    return kept + Append(swapped) * sines_;
  }

 private:
  static constexpr double kQuarter = std::numbers::pi / 2;

  Tensor Waves(const Tensor& like, double first_phase, double second_phase) const {
    std::vector<Wave> waves;
    for (const double phase : {first_phase, second_phase}) {
      for (int n = 0; n < half_; ++n) waves.push_back({std::pow(10000.0, -1.0 * n / half_), phase});
    }
    return Sinusoids(like, waves);
  }

  int half_;
  Tensor cosines_, sines_;
};

}  // namespace

Tensor MultiHeadAttention(const Scope& scope, const Tensor& x, const Tensor& source,
                          const Attention& attention, bool rotary) {
  const int dim = x.cols();
  if (rotary && dim % (2 * attention.heads) != 0)
    Fail("a dimension of {} cannot be shared among {} heads of an even size", dim, attention.heads);
  // Unless the keys turn, their bias would add the same to all of a query's scores.
  Tensor queries = Dense(scope["query"], x, dim),
         keys = Dense(scope["key"], source, dim, /*with_bias=*/rotary);
  const Tensor values = Dense(scope["value"], source, dim);
  if (rotary) {
    const Rotation rotate(queries, attention.heads);
    queries = rotate(queries);
    keys = rotate(keys);
  }
  return Dense(scope["output"], Attend(queries, keys, values, attention), dim);
}

Settings AttentionSettings(std::initializer_list<Setting> others) {
  Settings settings = {Setting::Dim("dim"), Setting::Int("heads", 4, 1, 1 << 10), Setting::Int("chunk", 0, 0),
                       Setting::Int("past-chunks", -1, -1)};
  settings.all.insert(settings.all.end(), others);
  return settings;
}

Attention AttentionOf(const Settings& settings) {
  return {settings.Int("heads"), settings.Int("chunk"), settings.Int("past-chunks")};
}

ComponentType AttentionComponent() {
  const auto apply = [](Component& c, const Scope& scope, const Tensor& input) {
    const Tensor x = input.Stored();
    return MultiHeadAttention(scope, x, x, AttentionOf(c.settings), c.settings.Flag("rotary"));
  };
  return {.settings = AttentionSettings({{"rotary", true}}),
          .apply = apply,
          .layer_kind = "self-attention-layer"};
}

}  // namespace jebena

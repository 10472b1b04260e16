// Kaldi's attention to a few frames on either side.
#include <cmath>

#include "layers/component.h"
#include "layers/fields.h"

namespace jebena {
namespace {

NearbyAttention NearbyAttentionOf(const Settings& s) {
  s.Check();
  const NearbyAttention a{.heads = s.Int("num-heads"),
                          .key_dim = s.Int("key-dim"),
                          .value_dim = s.Int("value-dim"),
                          .left = s.Int("num-left-inputs"),
                          .right = s.Int("num-right-inputs"),
                          .stride = s.Int("time-stride"),
                          .scale = s.Float("key-scale"),
                          .gives_weights = s.Flag("output-context")};
  if (a.span() == 1) Fail("it attends to no other frame");
  if (int64_t{a.stride} * std::max(a.left, a.right) > kLargestTimeOffset) Fail("a time offset is too large");
  if (int64_t{a.heads} * a.head_inputs() > kLargestDim) Fail("its frames are too large");
  return a;
}

// The others would be zeros wherever an example happens to end.
void NeedAllInputs(const Settings& s, int left, int right) {
  if ((left >= 0 && left != s.Int("num-left-inputs")) || (right >= 0 && right != s.Int("num-right-inputs")))
    Fail("inputs that are not required are not supported");
}

void InitNearbyAttention(Component& c, ConfigLine& line, Random) {
  NeedAllInputs(c.settings, line.Take<int>("num-left-inputs-required").value_or(-1),
                line.Take<int>("num-right-inputs-required").value_or(-1));
  float& scale = c.settings.At<float>("key-scale");
  if (scale <= 0) scale = 1 / std::sqrt(static_cast<float>(c.settings.Int("key-dim")));
}

void TransferNearbyAttention(Component& c, Fields& fields) {
  Settings& s = c.settings;
  fields.Always("<NumHeads>", s.At<int>("num-heads"));
  fields.Always("<KeyDim>", s.At<int>("key-dim"));
  fields.Always("<ValueDim>", s.At<int>("value-dim"));
  fields.Always("<NumLeftInputs>", s.At<int>("num-left-inputs"));
  fields.Always("<NumRightInputs>", s.At<int>("num-right-inputs"));
  fields.Always("<TimeStride>", s.At<int>("time-stride"));
  int left = s.Int("num-left-inputs"), right = s.Int("num-right-inputs");
  fields.Always("<NumLeftInputsRequired>", left);
  fields.Always("<NumRightInputsRequired>", right);
  NeedAllInputs(s, left, right);
  fields.Always("<OutputContext>", s.At<bool>("output-context"));
  fields.Always("<KeyScale>", s.At<float>("key-scale"));
  // Diagnostics, which are dropped.
  double count = 0;
  std::vector<float> entropies;
  Matrix posteriors;
  fields.Always("<StatsCount>", count);
  fields.Always("<EntropyStats>", entropies);
  fields.Always("<PosteriorStats>", posteriors);
}

}  // namespace

ComponentType RestrictedAttentionComponent() {
  constexpr int kMostInputs = 1000;
  const auto describe = [](const Component& c) {
    std::string text;
    for (const Setting& setting : c.settings.all)
      text += fmt::format(", {}={}", setting.name, setting.Text());
    return text;
  };
  return {.settings = {Setting::Int("num-heads", 1, 1),
                       Setting::Dim("key-dim"),
                       Setting::Dim("value-dim"),
                       Setting::Int("num-left-inputs", -1, 0, kMostInputs),
                       Setting::Int("num-right-inputs", -1, 0, kMostInputs),
                       Setting::Int("time-stride", 1, 1),
                       {"output-context", true},
                       {"key-scale", 0.0F}},
          .apply = [](Component& c, const Scope&,
                      const Tensor& x) { return AttendNearby(x, NearbyAttentionOf(c.settings)); },
          .input_dim =
              [](const Component& c) {
                const NearbyAttention a = NearbyAttentionOf(c.settings);
                return a.heads * a.head_inputs();
              },
          .kaldi = {InitNearbyAttention, TransferNearbyAttention, describe}};
}

}  // namespace jebena

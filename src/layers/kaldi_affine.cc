// Five of Kaldi's types: y(t) = W [x(t + o) for each offset o] + b.
#include <set>

#include "layers/fields.h"
#include "layers/kaldi_weights.h"
#include "table/codec.h"

namespace jebena {
namespace {

enum AffineKind { kFixedAffine, kPlainAffine, kNaturalAffine, kLinearAffine, kTdnnAffine };

std::vector<int> TimeOffsets(const Component& c) {
  return c.settings.Has("time-offsets") ? c.settings.At<std::vector<int>>("time-offsets") : std::vector{0};
}

int AffineInputDim(const Component& c) {
  const std::vector<int> offsets = TimeOffsets(c);
  const std::set<int> distinct(offsets.begin(), offsets.end());
  if (offsets.empty() || distinct.size() != offsets.size()) Fail("its time offsets are missing or repeat");
  if (*distinct.begin() < -kLargestTimeOffset || *distinct.rbegin() > kLargestTimeOffset)
    Fail("a time offset is too large");
  const Parameter& p = c.parameters[0];
  if (p.rows() == 0 || p.weight_cols() <= 0) Fail("its dimension must be positive");
  if (p.weight_cols() % offsets.size() != 0) Fail("its weights do not fit its time offsets");
  return p.weight_cols() / static_cast<int>(offsets.size());
}

Parameter& NewAffine(Component& c, AffineKind kind) {
  return c.parameters.emplace_back(Parameter{
      .has_bias = kind != kLinearAffine, .fixed = kind == kFixedAffine, .natural = {kind >= kNaturalAffine}});
}

void InitWeights(ConfigLine& line, int64_t offsets, Parameter& p, Random random) {
  if (const auto file = line.Take<std::string>("matrix")) {
    p.values = ReadObject<Matrix>(*file);
    line.AllowOnly("input-dim", p.weight_cols());
    line.AllowOnly("output-dim", p.values.rows());
    return;
  }
  Settings dims = {Setting::Dim("output-dim"), Setting::Dim("input-dim")};
  dims.Take(line);
  DrawWeights(line, dims.Int("output-dim"), offsets * dims.Int("input-dim"), 1, p, random);
}

template <AffineKind kKind>
void InitAffine(Component& c, ConfigLine& line, Random random) {
  Parameter& p = NewAffine(c, kKind);
  if (TimeOffsets(c).empty()) Fail("time-offsets= is empty");
  if (kKind == kTdnnAffine) line.Update("use-bias", p.has_bias);
  InitWeights(line, std::ssize(TimeOffsets(c)), p, random);
  if (kKind == kFixedAffine) return;
  TakeRules(line, p.rules);
  line.Update("orthonormal-constraint", p.rules.orthonormal);
  if (kKind == kPlainAffine) return;

  Parameter::NaturalGradient& n = p.natural;
  n.rank_in = line.Take<int>("rank-in").value_or(std::min(n.rank_in, (p.weight_cols() + 1) / 2));
  n.rank_out = line.Take<int>("rank-out").value_or(std::min(n.rank_out, (p.values.rows() + 1) / 2));
  line.Update("num-samples-history", n.history);
  if (kKind != kNaturalAffine) line.Update("use-natural-gradient", n.used);
  if (kKind == kTdnnAffine) {
    line.Update("alpha-in", n.alpha_in);
    line.Update("alpha-out", n.alpha_out);
  } else {
    n.alpha_in = n.alpha_out = line.Take<float>("alpha").value_or(n.alpha_in);
    line.Update("update-period", n.update_period);
  }
}

template <AffineKind kKind>
void TransferAffine(Component& c, Fields& fields) {
  Parameter& p = fields.reading() ? NewAffine(c, kKind) : c.parameters[0];
  Parameter::NaturalGradient& n = p.natural;
  if (kKind != kFixedAffine) TransferRules(fields, p.rules);
  if (kKind == kTdnnAffine) fields.Always("<TimeOffsets>", c.settings.At<std::vector<int>>("time-offsets"));
  if (!fields.Int8(p))
    kKind == kLinearAffine ? fields.Always("<Params>", p.values)
                           : TransferWeights(fields, kKind == kTdnnAffine, p);
  switch (kKind) {
    case kFixedAffine:
      return;
    case kPlainAffine:
      fields.Fixed("<IsGradient>", false, false);
      return fields.Unless("<OrthonormalConstraint>", p.rules.orthonormal, 0);
    case kTdnnAffine:
      fields.Always("<OrthonormalConstraint>", p.rules.orthonormal);
      fields.Always("<UseNaturalGradient>", n.used);
      fields.Always("<NumSamplesHistory>", n.history);
      fields.Always("<AlphaInOut>", n.alpha_in, n.alpha_out);
      return fields.Always("<RankInOut>", n.rank_in, n.rank_out);
    case kLinearAffine:
      fields.Unless("<OrthonormalConstraint>", p.rules.orthonormal, 0);
      fields.Always("<UseNaturalGradient>", n.used);
      fields.Always("<RankInOut>", n.rank_in, n.rank_out);
      fields.Always("<Alpha>", n.alpha_in);
      fields.Always("<NumSamplesHistory>", n.history);
      fields.Always("<UpdatePeriod>", n.update_period);
      break;
    case kNaturalAffine:
      fields.Always("<RankIn>", n.rank_in);
      fields.Always("<RankOut>", n.rank_out);
      fields.Unless("<OrthonormalConstraint>", p.rules.orthonormal, 0);
      fields.Always("<UpdatePeriod>", n.update_period);
      fields.Always("<NumSamplesHistory>", n.history);
      fields.Always("<Alpha>", n.alpha_in);
      // Models from before 2018 have these.
      float unused = 0;
      fields.Unless("<MaxChangePerSample>", unused, 0);
      fields.Fixed("<IsGradient>", false, false);
      break;
  }
  n.alpha_out = n.alpha_in;
}

template <AffineKind kKind>
ComponentType AffineType(const Settings& settings = {}) {
  return {.settings = settings,
          .apply = [](Component& c, const Scope&,
                      const Tensor& x) { return Linear(x, c.parameters[0], TimeOffsets(c)); },
          .input_dim = AffineInputDim,
          .kaldi = {InitAffine<kKind>, TransferAffine<kKind>, DescribeWeights}};
}

}  // namespace

ComponentType FixedAffineComponent() { return AffineType<kFixedAffine>(); }
ComponentType AffineComponent() { return AffineType<kPlainAffine>(); }
ComponentType NaturalGradientAffineComponent() { return AffineType<kNaturalAffine>(); }
ComponentType LinearComponent() { return AffineType<kLinearAffine>(); }
ComponentType TdnnComponent() { return AffineType<kTdnnAffine>({{"time-offsets", std::vector{0}}}); }

}  // namespace jebena

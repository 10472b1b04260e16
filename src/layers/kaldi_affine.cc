// Five of Kaldi's types: y(t) = W [x(t + o) for each offset o] + b.
#include <cmath>
#include <set>

#include "layers/component.h"
#include "layers/fields.h"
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
  if (p.values.rows() == 0 || p.weight_cols() <= 0) Fail("its dimension must be positive");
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
  const int rows = dims.Int("output-dim");
  const int64_t cols = offsets * dims.Int("input-dim");
  if (rows * (cols + 1) > INT32_MAX) Fail("{} by {} weights are too many for one component", rows, cols);
  const float weight_stddev =
      line.Take<float>("param-stddev").value_or(1 / std::sqrt(static_cast<float>(cols)));
  const auto range = line.Take<float>("param-range");  // Uniform weights, which Kaldi lacks.
  const float bias_stddev = line.Take<float>("bias-stddev").value_or(1);
  const float bias_mean = line.Take<float>("bias-mean").value_or(0);
  p.values = Matrix(rows, static_cast<int>(cols) + (p.has_bias ? 1 : 0));
  for (int r = 0; r < rows; ++r) {
    for (float& weight : p.values.Row(r).first(cols))
      weight =
          range ? static_cast<float>(*range * (2 * random.Uniform() - 1)) : weight_stddev * random.Gaussian();
    if (p.has_bias) p.values.Row(r).back() = bias_mean + bias_stddev * random.Gaussian();
  }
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

// Files keep the weights and the bias apart.
void TransferWeights(Fields& fields, AffineKind kind, Parameter& p) {
  if (kind == kLinearAffine) return fields.Always("<Params>", p.values);
  Matrix weights;
  std::vector<float> bias;
  if (!fields.reading()) {
    weights = Matrix(p.values.Cols(0, p.weight_cols()));
    for (int r = 0; p.has_bias && r < weights.rows(); ++r) bias.push_back(p.values(r, weights.cols()));
  }
  fields.Always("<LinearParams>", weights);
  fields.Always("<BiasParams>", bias);
  if (!fields.reading()) return;
  p.has_bias = kind != kTdnnAffine || !bias.empty();
  if (p.has_bias && bias.size() != weights.rows()) Fail("the bias does not fit the weights");
  p.values = Matrix(weights.rows(), weights.cols() + (p.has_bias ? 1 : 0));
  p.values.Cols(0, weights.cols()).CopyFrom(weights);
  for (size_t r = 0; r < bias.size(); ++r) p.values(static_cast<int>(r), weights.cols()) = bias[r];
}

template <AffineKind kKind>
void TransferAffine(Component& c, Fields& fields) {
  Parameter& p = fields.reading() ? NewAffine(c, kKind) : c.parameters[0];
  Parameter::NaturalGradient& n = p.natural;
  if (kKind != kFixedAffine) {
    fields.Unless("<LearningRateFactor>", p.rules.rate_factor, 1);
    fields.Fixed("<IsGradient>", false, false);
    fields.Unless("<MaxChange>", p.rules.max_change, 0);
    fields.Unless("<L2Regularize>", p.rules.l2, 0);
    fields.Always("<LearningRate>", p.rules.rate);
  }
  if (kKind == kTdnnAffine) fields.Always("<TimeOffsets>", c.settings.At<std::vector<int>>("time-offsets"));
  TransferWeights(fields, kKind, p);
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

double RootMeanSquare(ConstMatrixView matrix) {
  double sum = 0;
  for (int r = 0; r < matrix.rows(); ++r) {
    for (const double value : matrix.Row(r)) sum += value * value;
  }
  return std::sqrt(sum / matrix.rows() / matrix.cols());
}

std::string DescribeAffine(const Component& c) {
  const Parameter& p = c.parameters[0];
  std::string text;
  if (!p.fixed) text += fmt::format(", learning-rate={:g}", p.rules.rate);
  if (p.rules.l2 != 0) text += fmt::format(", l2-regularize={:g}", p.rules.l2);
  if (p.rules.rate_factor != 1) text += fmt::format(", learning-rate-factor={:g}", p.rules.rate_factor);
  if (p.rules.max_change != 0) text += fmt::format(", max-change={:g}", p.rules.max_change);
  if (p.rules.orthonormal != 0) text += fmt::format(", orthonormal-constraint={:g}", p.rules.orthonormal);
  for (const Setting& setting : c.settings.all) text += fmt::format(", {}={}", setting.name, setting.Text());
  text += fmt::format(", linear-params-rms={:.4g}", RootMeanSquare(p.values.Cols(0, p.weight_cols())));
  if (p.has_bias) text += fmt::format(", bias-rms={:.4g}", RootMeanSquare(p.values.Cols(p.weight_cols(), 1)));
  if (p.natural.used) text += fmt::format(", rank-in={}, rank-out={}", p.natural.rank_in, p.natural.rank_out);
  return text;
}

template <AffineKind kKind>
ComponentType AffineType(const Settings& settings = {}) {
  return {.settings = settings,
          .apply = [](Component& c, const Scope&,
                      const Tensor& x) { return Linear(x, c.parameters[0], TimeOffsets(c)); },
          .input_dim = AffineInputDim,
          .kaldi = {InitAffine<kKind>, TransferAffine<kKind>, DescribeAffine}};
}

}  // namespace

ComponentType FixedAffineComponent() { return AffineType<kFixedAffine>(); }
ComponentType AffineComponent() { return AffineType<kPlainAffine>(); }
ComponentType NaturalGradientAffineComponent() { return AffineType<kNaturalAffine>(); }
ComponentType LinearComponent() { return AffineType<kLinearAffine>(); }
ComponentType TdnnComponent() { return AffineType<kTdnnAffine>({{"time-offsets", std::vector{0}}}); }

}  // namespace jebena

// New components from the "component" lines of a config.
#include <cmath>

#include "nnet/component.h"
#include "nnet/config_line.h"
#include "nnet/sequence_component_rules.h"
#include "table/codec.h"

namespace jebena {
namespace {

int NeedDim(ConfigLine& line, const std::string& key) {
  constexpr int kLargestDim = 1 << 20;
  const int dim = line.Need<int>(key);
  if (dim <= 0 || dim > kLargestDim) Fail("{}={} is not within 1 to {}", key, dim, kLargestDim);
  return dim;
}

template <class T>
void AllowOnly(ConfigLine& line, const std::string& key, T supported) {
  const T value = line.Take<T>(key).value_or(supported);
  if (value != supported) Fail("{}={} is not supported", key, value);
}

void InitParameters(ConfigLine& line, Affine& c, Random random) {
  if (const auto file = line.Take<std::string>("matrix")) {
    c.parameters = ReadObject<Matrix>(*file);
    AllowOnly(line, "input-dim", c.weight_cols());
    AllowOnly(line, "output-dim", c.parameters.rows());
    return;
  }
  const int rows = NeedDim(line, "output-dim");
  const int64_t cols = static_cast<int64_t>(c.time_offsets.size()) * NeedDim(line, "input-dim");
  if (rows * (cols + 1) > INT32_MAX) Fail("{} by {} weights are too many for one component", rows, cols);
  const float weight_stddev =
      line.Take<float>("param-stddev").value_or(1 / std::sqrt(static_cast<float>(cols)));
  const auto range = line.Take<float>("param-range");  // Uniform weights, which Kaldi lacks.
  const float bias_stddev = line.Take<float>("bias-stddev").value_or(1);
  const float bias_mean = line.Take<float>("bias-mean").value_or(0);
  c.parameters = Matrix(rows, static_cast<int>(cols) + (c.has_bias ? 1 : 0));
  for (int r = 0; r < rows; ++r) {
    for (float& weight : c.parameters.Row(r).first(cols)) {
      weight =
          range ? static_cast<float>(*range * (2 * random.Uniform() - 1)) : weight_stddev * random.Gaussian();
    }
    if (c.has_bias) c.parameters.Row(r).back() = bias_mean + bias_stddev * random.Gaussian();
  }
}

void Init(ConfigLine& line, Affine& c, Random random) {
  if (c.kind == Affine::kTdnn) {
    c.time_offsets = ParseIntList(line.Need<std::string>("time-offsets"));
    if (c.time_offsets.empty()) Fail("time-offsets= is empty");
    line.Update("use-bias", c.has_bias);
  }
  InitParameters(line, c, random);
  if (!c.is_trainable()) return;
  line.Update("learning-rate", c.learning_rate);
  line.Update("learning-rate-factor", c.learning_rate_factor);
  line.Update("max-change", c.max_change);
  line.Update("l2-regularize", c.l2_regularize);
  line.Update("orthonormal-constraint", c.orthonormal_constraint);
  if (c.kind == Affine::kPlain) return;

  c.rank_in = line.Take<int>("rank-in").value_or(std::min(c.rank_in, (c.weight_cols() + 1) / 2));
  c.rank_out = line.Take<int>("rank-out").value_or(std::min(c.rank_out, (c.parameters.rows() + 1) / 2));
  line.Update("num-samples-history", c.history);
  if (c.kind != Affine::kNaturalGradient) line.Update("use-natural-gradient", c.natural_gradient);
  if (c.kind == Affine::kTdnn) {
    line.Update("alpha-in", c.alpha_in);
    line.Update("alpha-out", c.alpha_out);
  } else {
    c.alpha_in = c.alpha_out = line.Take<float>("alpha").value_or(c.alpha_in);
    line.Update("update-period", c.update_period);
  }
}

// Kaldi can treat a row as several blocks, which only its convolutional layers ask for.
int NeedWholeRows(ConfigLine& line) {
  const int dim = NeedDim(line, "dim");
  AllowOnly(line, "block-dim", dim);
  return dim;
}

void Init(ConfigLine& line, Nonlinearity& c, Random) {
  c.dim = NeedWholeRows(line);
  line.Update("self-repair-scale", c.self_repair_scale);
  line.Update("self-repair-lower-threshold", c.lower_threshold);
  line.Update("self-repair-upper-threshold", c.upper_threshold);
}

void Init(ConfigLine& line, BatchNorm& c, Random) {
  c.dim = NeedWholeRows(line);
  c.mean.resize(c.dim);
  c.variance.resize(c.dim);
  line.Update("epsilon", c.epsilon);
  line.Update("target-rms", c.target_rms);
  line.Update("test-mode", c.test_mode);
}

void Init(ConfigLine& line, Normalize& c, Random) {
  c.dim = NeedWholeRows(line);
  line.Update("target-rms", c.target_rms);
  AllowOnly(line, "add-log-stddev", false);
}

void Init(ConfigLine& line, Dropout& c, Random) {
  c.dim = NeedWholeRows(line);
  line.Update("dropout-proportion", c.proportion);
  line.Update("continuous", c.continuous);
  line.Update("test-mode", c.test_mode);
  AllowOnly(line, "time-period", 0);
  line.Update("specaugment-max-proportion", c.zeroed_limit);
  line.Update("specaugment-max-regions", c.regions_limit);
}

void Init(ConfigLine& line, TimeMask& c, Random) {
  c.dim = NeedDim(line, "dim");
  line.Update("zeroed-proportion", c.proportion);
  line.Update("time-mask-max-frames", c.longest);
}

template <SequenceComponent Type>
void Init(ConfigLine& line, Type& c, Random random) {
  c.Settings([&](const char* name, auto& value) { line.Update(name, value); });
  if constexpr (HasParameters<Type>) {
    CheckSettings(c);
    const auto [rows, cols] = ParameterShape(c);
    if (int64_t{rows} * cols > INT32_MAX) Fail("{} by {} weights are too many for one component", rows, cols);
    c.parameters = Matrix(rows, cols);
    InitParameters(line, c, random);
  }
}

void Init(ConfigLine& line, NoOp& c, Random) {
  c.dim = NeedDim(line, "dim");
  AllowOnly(line, "backprop-scale", 1.0F);
}

}  // namespace

Component InitComponent(ConfigLine& line, Random random) {
  Component component = ComponentOfType(line.Need<std::string>("type"));
  std::visit([&](auto& c) { Init(line, c, random); }, component);
  CheckComponent(component);
  return component;
}

}  // namespace jebena

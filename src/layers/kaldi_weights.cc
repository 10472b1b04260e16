#include "layers/kaldi_weights.h"

#include <cmath>

#include "layers/fields.h"

namespace jebena {
namespace {

double RootMeanSquare(ConstMatrixView matrix) {
  double sum = 0;
  for (int r = 0; r < matrix.rows(); ++r) {
    for (const double value : matrix.Row(r)) sum += value * value;
  }
  return std::sqrt(sum / matrix.rows() / matrix.cols());
}

}  // namespace

std::string Spread(std::vector<float> values) {
  std::ranges::sort(values);
  double sum = 0, squares = 0;
  for (const double value : values) {
    sum += value;
    squares += value * value;
  }
  const auto count = static_cast<double>(values.size());
  const double mean = sum / count;
  std::string ranks, percentiles;
  for (const int rank : {0, 1, 2, 5, 10, 20, 50, 80, 90, 95, 98, 99, 100}) {
    const char* gap = rank == 0 ? "" : rank == 10 || rank == 95 ? " " : ",";
    ranks += fmt::format("{}{}", gap, rank);
    percentiles += fmt::format("{}{:.3g}", gap, values[(values.size() - 1) * rank / 100]);
  }
  return fmt::format("[percentiles({})=({}), mean={:.3g}, stddev={:.3g}]", ranks, percentiles, mean,
                     std::sqrt(std::max(squares / count - mean * mean, 0.0)));
}

void DrawWeights(ConfigLine& line, int rows, int64_t cols, float usual_bias_stddev, Parameter& p,
                 Random random) {
  if (cols + 1 > INT32_MAX / rows) Fail("{} by {} weights are too many for one component", rows, cols);
  const float weight_stddev =
      line.Take<float>("param-stddev").value_or(1 / std::sqrt(static_cast<float>(cols)));
  const auto range = line.Take<float>("param-range");  // Uniform weights, which Kaldi lacks.
  const float bias_stddev = line.Take<float>("bias-stddev").value_or(usual_bias_stddev);
  const float bias_mean = line.Take<float>("bias-mean").value_or(0);
  p.values = Matrix(rows, static_cast<int>(cols) + (p.has_bias ? 1 : 0));
  for (int r = 0; r < rows; ++r) {
    for (float& weight : p.values.Row(r).first(cols))
      weight =
          range ? static_cast<float>(*range * (2 * random.Uniform() - 1)) : weight_stddev * random.Gaussian();
    if (p.has_bias) p.values.Row(r).back() = bias_mean + bias_stddev * random.Gaussian();
  }
}

void TransferRules(Fields& fields, Parameter::Rules& rules) {
  fields.Unless("<LearningRateFactor>", rules.rate_factor, 1);
  fields.Fixed("<IsGradient>", false, false);
  fields.Unless("<MaxChange>", rules.max_change, 0);
  fields.Unless("<L2Regularize>", rules.l2, 0);
  fields.Always("<LearningRate>", rules.rate);
}

void TransferWeights(Fields& fields, bool may_lack_bias, Parameter& p) {
  Matrix weights;
  std::vector<float> bias;
  if (!fields.reading()) {
    weights = Matrix(p.values.Cols(0, p.weight_cols()));
    for (int r = 0; p.has_bias && r < weights.rows(); ++r) bias.push_back(p.values(r, weights.cols()));
  }
  fields.Always("<LinearParams>", weights);
  fields.Always("<BiasParams>", bias);
  if (!fields.reading()) return;
  p.has_bias = !may_lack_bias || !bias.empty();
  if (p.has_bias && bias.size() != weights.rows()) Fail("the bias does not fit the weights");
  p.values = Matrix(weights.rows(), weights.cols() + (p.has_bias ? 1 : 0));
  p.values.Cols(0, weights.cols()).CopyFrom(weights);
  for (size_t r = 0; r < bias.size(); ++r) p.values(static_cast<int>(r), weights.cols()) = bias[r];
}

std::string DescribeWeights(const Component& c) {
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

}  // namespace jebena

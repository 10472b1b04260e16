// Summaries of models, with the field names of Kaldi's, which scripts search for.
#include <cmath>

#include "nnet/model.h"

namespace jebena {
namespace {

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

double RootMeanSquare(ConstMatrixView matrix) {
  double sum = 0;
  for (int r = 0; r < matrix.rows(); ++r) {
    for (const double value : matrix.Row(r)) sum += value * value;
  }
  return std::sqrt(sum / matrix.rows() / matrix.cols());
}

std::string Details(const Affine& c) {
  std::string text;
  if (c.is_trainable()) text += fmt::format(", learning-rate={:g}", c.learning_rate);
  if (c.l2_regularize != 0) text += fmt::format(", l2-regularize={:g}", c.l2_regularize);
  if (c.learning_rate_factor != 1) text += fmt::format(", learning-rate-factor={:g}", c.learning_rate_factor);
  if (c.max_change != 0) text += fmt::format(", max-change={:g}", c.max_change);
  if (c.orthonormal_constraint != 0)
    text += fmt::format(", orthonormal-constraint={:g}", c.orthonormal_constraint);
  for (size_t i = 0; c.kind == Affine::kTdnn && i < c.time_offsets.size(); ++i) {
    text += fmt::format("{}{}", i == 0 ? ", time-offsets=" : ",", c.time_offsets[i]);
  }
  text += fmt::format(", linear-params-rms={:.4g}", RootMeanSquare(c.parameters.Cols(0, c.weight_cols())));
  if (c.has_bias)
    text += fmt::format(", bias-rms={:.4g}", RootMeanSquare(c.parameters.Cols(c.weight_cols(), 1)));
  if (c.natural_gradient) text += fmt::format(", rank-in={}, rank-out={}", c.rank_in, c.rank_out);
  return text;
}

std::string Details(const Nonlinearity& c) {
  if (c.count == 0 || c.mean_value.empty() || c.mean_slope.empty()) return "";
  return fmt::format(
      ", self-repair-scale={:g}, count={:.3g}, self-repaired-proportion={:.3g}, value-avg={}, "
      "deriv-avg={}",
      c.self_repair_scale, c.count, c.dims_repaired / std::max(c.dims_processed, 1.0), Spread(c.mean_value),
      Spread(c.mean_slope));
}

std::string Details(const BatchNorm& c) {
  return fmt::format(
      ", epsilon={:g}, target-rms={:g}, count={:g}, test-mode={}, data-mean={}, data-variance={}", c.epsilon,
      c.target_rms, c.count, c.test_mode, Spread(c.mean), Spread(c.variance));
}

std::string Details(const Normalize& c) { return fmt::format(", target-rms={:g}", c.target_rms); }
std::string Details(const Dropout& c) {
  return fmt::format(", dropout-proportion={:g}, continuous={}", c.proportion, c.continuous);
}
std::string Details(const TimeMask& c) {
  return fmt::format(", zeroed-proportion={:g}, time-mask-max-frames={}", c.proportion, c.longest);
}
std::string Details(const SequenceComponent auto&) { return ""; }
std::string Details(const NoOp&) { return ""; }

std::string Dims(const Component& component) {
  return fmt::format("input-dim={}, output-dim={}", InputDim(component), OutputDim(component));
}

}  // namespace

std::string Describe(const Network& network) {
  std::string text;
  if (network.DimOf(Node::kOutput, "output") > 0) {
    const FrameContext context = ContextOf(network);
    text = fmt::format("left-context: {}\nright-context: {}\n", context.left, context.right);
  }
  text += fmt::format("num-parameters: {}\nmodulus: 1\n", network.NumParameters());
  for (const Node& node : network.nodes) {
    if (node.kind == Node::kOutput) {
      text += fmt::format("output-node name={} input={} dim={} objective={}", node.name,
                          node.input.ToString(), network.Dim(node), node.objective);
    } else {
      text += node.ToString();
    }
    if (node.kind == Node::kComponent) {
      text += fmt::format(" input-dim={} output-dim={}", network.Dim(node.input), network.Dim(node));
    }
    text += '\n';
  }
  for (const auto& [name, component] : network.components) {
    text += fmt::format("component name={} type={}, {}{}{}\n", name, TypeName(component), Dims(component),
                        DescribeSettings(component),
                        std::visit([](const auto& c) { return Details(c); }, component));
  }
  return text;
}

std::string Describe(const NnetModel& model) {
  const Network& network = model.network;
  return fmt::format(
      "input-dim: {}\nivector-dim: {}\nnum-pdfs: {}\nprior-dimension: {}\n# Nnet info follows.\n{}",
      network.DimOf(Node::kInput, "input"), network.DimOf(Node::kInput, "ivector"),
      network.DimOf(Node::kOutput, "output"), model.priors.size(), Describe(network));
}

}  // namespace jebena

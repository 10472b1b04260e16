// The meaning of a network, frame by frame and in double precision, with no plan, layout or fusion.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "model/network.h"

namespace jebena {

class Twin {
 public:
  using Row = std::vector<double>;
  using Frame = std::pair<int, int>;  // Time and sequence.

  Twin(const Network& network, const Request& request) : network_(network), request_(request) {
    for (const Component& component : network.components) {
      if (!component.parameters.empty())
        parameters[component.name] = DoubleMatrix(component.parameters[0].values);
    }
    for (const std::string& output : request.outputs) {
      for (int n = 0; n < std::ssize(request.lengths); ++n) {
        for (int f = 0; f < request.lengths[n]; ++f)
          Need(output, {request.first_time + f * request.time_step, n});
      }
    }
  }

  // The input that both the twin and the engine are given.
  static float InputValue(const std::string& name, Frame frame, int col) {
    return Random(7, name).For(frame.first).For(frame.second).For(col).Gaussian();
  }

  void Evaluate() {
    values.clear();
    std::vector<int> targets;
    for (const std::string& output : request_.outputs) targets.push_back(network_.NodeIndex(output));
    for (const int index : network_.DependencyOrder(targets)) {
      const Node& node = network_.nodes[index];
      for (const Frame& frame : frames_[node.name]) values[node.name][frame] = RowOf(node, frame);
      if (TypeOf(node) == "BatchNormComponent") NormalizeColumns(ComponentOf(node), values[node.name]);
    }
  }

  std::map<std::string, DoubleMatrix> parameters;
  std::map<std::string, std::map<Frame, Row>> values;

 private:
  const Component& ComponentOf(const Node& node) const {
    return network_.components[network_.ComponentIndex(node.component)];
  }
  std::string_view TypeOf(const Node& node) const {
    return node.kind == Node::kComponent ? ComponentOf(node).type->name : "";
  }
  std::vector<int> TimeOffsets(const Node& node) const {
    return TypeOf(node) == "TdnnComponent" ? ComponentOf(node).settings.At<std::vector<int>>("time-offsets")
                                           : std::vector{0};
  }

  void Need(const std::string& name, Frame frame) {
    if (!frames_[name].insert(frame).second) return;
    const Node& node = network_.nodes[network_.NodeIndex(name)];
    for (const int offset : TimeOffsets(node)) {
      for (const auto& part : node.input.parts) {
        for (const Term& term : part) Need(term.node, {term.SourceTime(frame.first + offset), frame.second});
      }
    }
  }

  Row Read(const Descriptor& descriptor, Frame frame) {
    Row row;
    for (const auto& part : descriptor.parts) {
      const size_t first = row.size();
      for (const Term& term : part) {
        const Row& source = values[term.node].at({term.SourceTime(frame.first), frame.second});
        row.resize(first + source.size());
        for (size_t i = 0; i < source.size(); ++i) row[first + i] += term.scale * source[i];
      }
    }
    return row;
  }

  Row RowOf(const Node& node, Frame frame) {
    Row row;
    if (node.kind == Node::kInput) {
      for (int c = 0; c < node.dim; ++c) row.push_back(InputValue(node.name, frame, c));
      return row;
    }
    if (node.kind == Node::kComponent && parameters.contains(node.component)) return AffineRow(node, frame);
    row = Read(node.input, frame);
    if (node.kind == Node::kDimRange)
      return {row.begin() + node.dim_offset, row.begin() + node.dim_offset + node.dim};
    if (node.kind == Node::kOutput) return row;
    double exps = 0, squares = 0;
    for (const double x : row) {
      exps += std::exp(x);
      squares += x * x / static_cast<double>(row.size());
    }
    // The engine's own draws: the masks are an input, not something to check.
    Random draws = Random(0, "dropout").For(network_.ComponentIndex(node.component)).For(frame.second);
    const Settings& s = ComponentOf(node).settings;
    for (double& x : row) {
      if (TypeOf(node) == "RectifiedLinearComponent") x = std::max(x, 0.0);
      if (TypeOf(node) == "LogSoftmaxComponent") x -= std::log(exps);
      if (TypeOf(node) == "NormalizeComponent") x *= s.Float("target-rms") / std::sqrt(squares);
      if (TypeOf(node) != "GeneralDropoutComponent") continue;
      const double u = draws.Uniform(),
                   p = request_.mode == Mode::kTraining ? s.Float("dropout-proportion") : 0;
      x *= s.Flag("continuous") ? 1 + 2 * p * (2 * u - 1) : u < p ? 0 : 1 / (1 - p);
    }
    return row;
  }

  Row AffineRow(const Node& node, Frame frame) {
    Row input;
    for (const int offset : TimeOffsets(node)) {
      for (const double x : Read(node.input, {frame.first + offset, frame.second})) input.push_back(x);
    }
    input.push_back(1);
    const DoubleMatrix& weights = parameters[node.component];
    Row row(weights.rows());
    for (int r = 0; r < weights.rows(); ++r) {
      for (int c = 0; c < weights.cols(); ++c) row[r] += weights(r, c) * input[c];
    }
    return row;
  }

  void NormalizeColumns(const Component& component, std::map<Frame, Row>& rows) const {
    const Statistics& norm = component.statistics[0];
    const auto count = static_cast<double>(rows.size());
    for (int c = 0; c < component.output_dim; ++c) {
      double mean = 0, variance = 0;
      for (const auto& [frame, row] : rows) mean += row[c] / count;
      for (const auto& [frame, row] : rows) variance += std::pow(row[c] - mean, 2) / count;
      if (request_.mode == Mode::kInference || norm.fixed) {
        mean = norm.count > 0 ? norm.mean[c] : 0;
        variance = norm.count > 0 ? norm.second[c] : 1;
      }
      for (auto& [frame, row] : rows)
        row[c] = (row[c] - mean) * component.settings.Float("target-rms") /
                 std::sqrt(variance + component.settings.Float("epsilon"));
    }
  }

  const Network& network_;
  Request request_;
  std::map<std::string, std::set<Frame>> frames_;
};

}  // namespace jebena

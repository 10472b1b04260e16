// The meaning of a network, frame by frame and in double precision, with no plan, layout or fusion.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/overloaded.h"
#include "nnet/plan.h"

namespace jebena {

class Twin {
 public:
  using Row = std::vector<double>;
  using Frame = std::pair<int, int>;  // Time and sequence.

  Twin(const Network& network, const Request& request) : network_(network), request_(request) {
    for (const auto& [name, component] : network.components) {
      if (const auto* affine = std::get_if<Affine>(&component))
        parameters[name] = DoubleMatrix(affine->parameters);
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
      if (const auto* norm =
              node.kind == Node::kComponent ? std::get_if<BatchNorm>(&ComponentOf(node)) : nullptr) {
        NormalizeColumns(*norm, values[node.name]);
      }
    }
  }

  std::map<std::string, DoubleMatrix> parameters;
  std::map<std::string, std::map<Frame, Row>> values;

 private:
  const Component& ComponentOf(const Node& node) const {
    return network_.components[network_.ComponentIndex(node.component)].component;
  }

  void Need(const std::string& name, Frame frame) {
    if (!frames_[name].insert(frame).second) return;
    const Node& node = network_.nodes[network_.NodeIndex(name)];
    for (const int offset : TimeOffsets(node.kind == Node::kComponent ? ComponentOf(node) : kPassThrough)) {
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
    if (node.kind == Node::kComponent && std::holds_alternative<Affine>(ComponentOf(node)))
      return AffineRow(node, frame);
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
    for (double& x : row) {
      x = std::visit(
          Overloaded{[&](const Nonlinearity& c) {
                       return c.kind == Nonlinearity::kRelu ? std::max(x, 0.0) : x - std::log(exps);
                     },
                     [&](const Normalize& c) { return x * c.target_rms / std::sqrt(squares); },
                     [&](const Dropout& c) {
                       const double u = draws.Uniform(),
                                    p = request_.mode == Mode::kTraining ? c.proportion : 0;
                       return x * (c.continuous ? 1 + 2 * p * (2 * u - 1) : u < p ? 0 : 1 / (1 - p));
                     },
                     [&](const auto&) { return x; }},
          ComponentOf(node));
    }
    return row;
  }

  Row AffineRow(const Node& node, Frame frame) {
    Row input;
    for (const int offset : TimeOffsets(ComponentOf(node))) {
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

  void NormalizeColumns(const BatchNorm& norm, std::map<Frame, Row>& rows) const {
    const auto count = static_cast<double>(rows.size());
    for (int c = 0; c < norm.dim; ++c) {
      double mean = 0, variance = 0;
      for (const auto& [frame, row] : rows) mean += row[c] / count;
      for (const auto& [frame, row] : rows) variance += std::pow(row[c] - mean, 2) / count;
      if (request_.mode == Mode::kInference || norm.test_mode) {
        mean = norm.count > 0 ? norm.mean[c] : 0;
        variance = norm.count > 0 ? norm.variance[c] : 1;
      }
      for (auto& [frame, row] : rows)
        row[c] = (row[c] - mean) * norm.target_rms / std::sqrt(variance + norm.epsilon);
    }
  }

  static inline const Component kPassThrough = NoOp{};

  const Network& network_;
  Request request_;
  std::map<std::string, std::set<Frame>> frames_;
};

}  // namespace jebena

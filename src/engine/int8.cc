#include "engine/int8.h"

namespace jebena {
namespace {

bool Uses(const Graph::Node& node, int parameter) {
  return std::ranges::count(node.parameters, parameter) > 0;
}

bool SuitsInt8(const Graph& graph, int parameter) {
  return std::ranges::all_of(
      graph.nodes, [&](const Graph::Node& node) { return !Uses(node, parameter) || node.op->takes_int8(); });
}

// The columns of features differ too much in size to share a scale.
bool ReadsFeatures(const Graph& graph, const Graph::Node& node) {
  if (!node.op) return node.type == Graph::kFloats;
  const auto passes_on = [&](int source) {
    return graph.nodes[source].parameters.empty() && ReadsFeatures(graph, graph.nodes[source]);
  };
  return std::ranges::any_of(node.inputs, passes_on) ||
         std::ranges::any_of(node.terms, passes_on, &Graph::Term::node);
}

}  // namespace

int64_t ChooseInt8(const Graph& graph) {
  constexpr int kLeastWeights = 1 << 12;
  int64_t count = 0;
  for (int i = 0; Parameter * parameter : graph.parameters) {
    const int64_t size = std::ssize(parameter->values.values());
    parameter->int8 = size >= kLeastWeights && !parameter->fixed && SuitsInt8(graph, i) &&
                      std::ranges::none_of(graph.nodes, [&](const Graph::Node& node) {
                        return Uses(node, i) && ReadsFeatures(graph, node);
                      });
    count += parameter->int8 ? size : 0;
    ++i;
  }
  return count;
}

Graph WithInt8Packed(Graph graph, Device& device) {
  for (int i = 0; i < std::ssize(graph.parameters) && !device.own_memory(); ++i) {
    Parameter& parameter = *graph.parameters[i];
    if (!parameter.int8 || !SuitsInt8(graph, i)) continue;
    if (!parameter.packed)
      parameter.packed =
          std::make_shared<Int8Matrix>(std::exchange(parameter.values, {}), parameter.has_bias);
    if (device.precision() == Precision::kUsual) device.SetPrecision(Precision::kAuto);
  }
  return graph;
}

}  // namespace jebena

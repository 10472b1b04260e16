#include "model/network.h"

#include <functional>
#include <optional>
#include <set>

#include "model/kaldi_lstm.h"

namespace jebena {
namespace {

void CheckNode(const Network& network, const Node& node) {
  for (const std::vector<Term>& part : node.input.parts) {
    for (const Term& term : part) {
      const Node& source = network.nodes[network.NodeIndex(term.node)];
      if (source.kind == Node::kOutput) Fail("it reads the output node '{}'", term.node);
      if (network.Dim(source) != network.Dim(network.nodes[network.NodeIndex(part[0].node)])) {
        Fail("it sums '{}' and '{}', whose dimensions differ", part[0].node, term.node);
      }
    }
  }
  if (network.Dim(node) <= 0) Fail("its dimension must be positive");
  const int given = network.Dim(node.input);
  if (node.kind == Node::kDimRange && (node.dim_offset < 0 || node.dim_offset > given - node.dim)) {
    Fail("its range is not within the {} dimensions of its input", given);
  }
  if (node.kind != Node::kComponent) return;
  const int wanted = network.components[network.ComponentIndex(node.component)].InputDim();
  if (given != wanted) Fail("its input has dimension {}, but '{}' takes {}", given, node.component, wanted);
}

template <class Items>
void CheckNames(const Items& items, const char* what) {
  std::set<std::string_view> seen;
  for (const auto& item : items) {
    if (item.name.empty() || item.name.find_first_of(" \t\r\n(),=#'\"") != std::string::npos) {
      Fail("'{}' cannot be the name of a {}", item.name, what);
    }
    if (!seen.insert(item.name).second) Fail("two {}s are named '{}'", what, item.name);
  }
}

Tensor ReadDescriptor(const Descriptor& descriptor, FunctionRef<Tensor(const std::string&)> of_node) {
  std::vector<Tensor> parts;
  for (const std::vector<Term>& part : descriptor.parts) {
    std::vector<Tensor> terms;
    for (const Term& term : part) {
      if (term.optional) Fail("IfDefined({}) is supported only within Kaldi's LSTM layers", term.node);
      terms.push_back(term.scale * (term.fixed_time ? of_node(term.node).AtTime(term.offset)
                                                    : of_node(term.node).Shifted(term.offset)));
    }
    parts.push_back(Sum(terms));
  }
  return Append(parts);
}

}  // namespace

int Network::NodeIndex(std::string_view name) const {
  const auto node = std::ranges::find(nodes, name, &Node::name);
  if (node == nodes.end()) Fail("the network has no node '{}'", name);
  return static_cast<int>(node - nodes.begin());
}

int Network::ComponentIndex(std::string_view name) const {
  const auto entry = std::ranges::find(components, name, &Component::name);
  if (entry == components.end()) Fail("the network has no component '{}'", name);
  return static_cast<int>(entry - components.begin());
}

int Network::DimOf(Node::Kind kind, std::string_view name) const {
  const auto node = std::ranges::find(nodes, name, &Node::name);
  return node == nodes.end() || node->kind != kind ? -1 : Dim(*node);
}

int Network::Dim(const Node& node) const {
  if (node.kind == Node::kComponent) return components[ComponentIndex(node.component)].output_dim;
  return node.kind == Node::kOutput ? Dim(node.input) : node.dim;
}

int Network::Dim(const Descriptor& descriptor) const {
  int64_t dim = 0;
  for (const std::vector<Term>& part : descriptor.parts) dim += Dim(nodes[NodeIndex(part[0].node)]);
  if (dim > INT32_MAX) Fail("a dimension of {} is too large", dim);
  return static_cast<int>(dim);
}

int64_t Network::NumParameters() const {
  int64_t count = 0;
  for (const Component& component : components) {
    for (const Parameter& parameter : component.parameters)
      count += parameter.fixed ? 0 : std::ssize(parameter.values.values());
  }
  return count;
}

bool Network::HasBatchNorm() const {
  return std::ranges::any_of(components, [](const Component& component) {
    return std::ranges::any_of(
        component.statistics, [](const Statistics& s) { return s.kind == Statistics::kMoments && !s.fixed; });
  });
}

std::vector<int> Network::DependencyOrder(const std::vector<int>& targets) const {
  enum Mark { kNew, kOpen, kDone };
  std::vector<Mark> marks(nodes.size(), kNew);
  std::vector<int> order, waiting = targets;
  const std::function<void(int)> visit = [&](int index) {
    if (marks[index] == kOpen)
      Fail("'{}' depends on itself, other than through IfDefined", nodes[index].name);
    if (marks[index] == kDone) return;
    marks[index] = kOpen;
    for (const std::vector<Term>& part : nodes[index].input.parts) {
      for (const Term& term : part) {
        const int source = NodeIndex(term.node);
        // A dropout mask names itself, for want of an input.
        const bool is_mask = source == index && nodes[index].kind == Node::kComponent &&
                             components[ComponentIndex(nodes[index].component)].type->needs_lstm;
        term.optional || is_mask ? waiting.push_back(source) : visit(source);
      }
    }
    marks[index] = kDone;
    order.push_back(index);
  };
  for (size_t i = 0; i < waiting.size(); ++i) visit(waiting[i]);
  return order;
}

void Network::Check() const {
  CheckNames(nodes, "node");
  CheckNames(components, "component");
  for (const Component& component : components)
    InContext("component '" + component.name + "'", [&] { component.Check(); });
  if (std::ranges::count(nodes, Node::kOutput, &Node::kind) == 0) Fail("the network has no output node");
  std::vector<int> all(nodes.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<int>(i);
  for (const int index : DependencyOrder(all)) {
    InContext("node '" + nodes[index].name + "'", [&] { CheckNode(*this, nodes[index]); });
  }
  Shapes();
}

Graph Network::Compile(const std::string& cut_at) {
  Graph graph;
  // Parameters are numbered in the order of the file, as checkpoints have them.
  for (int i = 0; i < std::ssize(components); ++i) {
    graph.Enter(components[i].name, i);
    for (Parameter& parameter : components[i].parameters) graph.Declare(parameter);
  }
  std::vector<int> outputs;
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (nodes[i].kind == Node::kOutput) outputs.push_back(i);
  }
  std::map<std::string, Tensor> tensors;
  const auto of_node = [&](const std::string& name) {
    if (!tensors.contains(name)) Fail("'{}' is read from within a recurrence, which is not supported", name);
    return tensors.at(name);
  };
  const std::vector<int> order = DependencyOrder(outputs);
  const std::vector<KaldiLstm> lstms = FindKaldiLstms(*this, order);
  for (const int index : order) {
    const Node& node = nodes[index];
    if (node.kind == Node::kInput) {
      tensors.emplace(node.name, graph.Input(node.name, node.dim));
      continue;
    }
    const auto lstm =
        std::ranges::find_if(lstms, [&](const KaldiLstm& one) { return one.nodes.contains(node.name); });
    if (lstm != lstms.end() && lstm->output != node.name) continue;
    const int component = node.kind == Node::kComponent ? ComponentIndex(node.component) : -1;
    graph.Enter(node.name, component);
    const Tensor x = ReadDescriptor(lstm != lstms.end() ? lstm->input : node.input, of_node);
    if (node.kind == Node::kOutput) {
      graph.Output(node.name, x);
    } else if (lstm != lstms.end()) {
      tensors.emplace(node.name, Recur(x, lstm->op));
    } else if (component >= 0 && components[component].type->needs_lstm) {
      Fail("'{}' has a {}, which is supported only within Kaldi's LSTM layers", node.name,
           components[component].type->name);
    } else {
      tensors.emplace(node.name,
                      component < 0 ? x.Cols(node.dim_offset, node.dim) : components[component].Apply(x));
    }
    if (node.name != cut_at) continue;
    graph.Output(kCutPort, tensors.at(cut_at));
    tensors.at(cut_at) = graph.Input(kCutPort, Dim(node));
  }
  return graph;
}

}  // namespace jebena

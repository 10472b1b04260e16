#include "nnet/network.h"

#include <functional>
#include <optional>
#include <set>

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
  const int wanted = InputDim(network.components[network.ComponentIndex(node.component)].component);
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

// Along one axis, by node. `after` gives the size of a component's output from that of its input.
std::vector<int> SizesOfNodes(const Network& network, const std::vector<int>& order, int input_size,
                              const char* what, int (*after)(const Component&, int)) {
  std::vector<int> sizes(network.nodes.size(), input_size);
  for (const int index : order) {
    const Node& node = network.nodes[index];
    if (node.kind == Node::kInput) continue;
    const std::string& first = node.input.parts[0][0].node;
    sizes[index] = sizes[network.NodeIndex(first)];
    for (const std::vector<Term>& part : node.input.parts) {
      for (const Term& term : part) {
        if (sizes[network.NodeIndex(term.node)] == sizes[index]) continue;
        Fail("'{}' reads '{}' and '{}', whose strides or paddings give them different {}", node.name, first,
             term.node, what);
      }
    }
    if (node.kind == Node::kComponent)
      sizes[index] =
          after(network.components[network.ComponentIndex(node.component)].component, sizes[index]);
  }
  return sizes;
}

}  // namespace

int Network::NodeIndex(std::string_view name) const {
  const auto node = std::ranges::find(nodes, name, &Node::name);
  if (node == nodes.end()) Fail("the network has no node '{}'", name);
  return static_cast<int>(node - nodes.begin());
}

int Network::ComponentIndex(std::string_view name) const {
  const auto entry = std::ranges::find(components, name, &NamedComponent::name);
  if (entry == components.end()) Fail("the network has no component '{}'", name);
  return static_cast<int>(entry - components.begin());
}

int Network::DimOf(Node::Kind kind, std::string_view name) const {
  const auto node = std::ranges::find(nodes, name, &Node::name);
  return node == nodes.end() || node->kind != kind ? -1 : Dim(*node);
}

int Network::Dim(const Node& node) const {
  if (node.kind == Node::kComponent) return OutputDim(components[ComponentIndex(node.component)].component);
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
  for (const NamedComponent& entry : components) {
    if (IsTrainable(entry.component)) count += std::ssize(ParametersOf(entry.component)->values());
  }
  return count;
}

std::vector<int> Network::DependencyOrder(const std::vector<int>& targets) const {
  enum Mark { kNew, kOpen, kDone };
  std::vector<Mark> marks(nodes.size(), kNew);
  std::vector<int> order;
  const std::function<void(int)> visit = [&](int index) {
    if (marks[index] == kOpen) Fail("'{}' depends on itself; recurrence is not supported", nodes[index].name);
    if (marks[index] == kDone) return;
    marks[index] = kOpen;
    for (const std::vector<Term>& part : nodes[index].input.parts) {
      for (const Term& term : part) visit(NodeIndex(term.node));
    }
    marks[index] = kDone;
    order.push_back(index);
  };
  for (const int target : targets) visit(target);
  return order;
}

void Network::Check() const {
  CheckNames(nodes, "node");
  CheckNames(components, "component");
  for (const NamedComponent& entry : components) {
    InContext("component '" + entry.name + "'", [&] { CheckComponent(entry.component); });
  }
  if (std::ranges::count(nodes, Node::kOutput, &Node::kind) == 0) Fail("the network has no output node");
  std::vector<int> all(nodes.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<int>(i);
  for (const int index : DependencyOrder(all)) {
    InContext("node '" + nodes[index].name + "'", [&] { CheckNode(*this, nodes[index]); });
  }
}

FrameContext ContextOf(const Network& network) {
  // For each node, how far back and ahead it reaches into "input", if at all.
  std::vector<std::optional<FrameContext>> reach(network.nodes.size());
  const int output = network.NodeIndex("output");
  for (const int index : network.DependencyOrder({output})) {
    const Node& node = network.nodes[index];
    std::optional<FrameContext>& own = reach[index];
    if (node.kind == Node::kInput && node.name == "input") own.emplace();
    for (const std::vector<Term>& part : node.input.parts) {
      for (const Term& term : part) {
        const std::optional<FrameContext>& source = reach[network.NodeIndex(term.node)];
        if (!source || term.fixed_time) continue;
        const FrameContext shifted{source->left - term.offset, source->right + term.offset};
        own = own ? FrameContext{std::max(own->left, shifted.left), std::max(own->right, shifted.right)}
                  : shifted;
      }
    }
    if (!own || node.kind != Node::kComponent) continue;
    const auto offsets = TimeOffsets(network.components[network.ComponentIndex(node.component)].component);
    own = {own->left - std::ranges::min(offsets), own->right + std::ranges::max(offsets)};
  }
  const FrameContext context = reach[output].value_or(FrameContext{});
  return {std::max(context.left, 0), std::max(context.right, 0)};
}

std::vector<int> FramesOfNodes(const Network& network, const std::vector<int>& order, int input_frames) {
  return SizesOfNodes(network, order, input_frames, "lengths", [](const Component& component, int frames) {
    const Sliding* sliding = SlidingOf(component);
    return sliding == nullptr ? frames : sliding->time.Outputs(frames);
  });
}

bool TakesImages(const Network& network) {
  return std::ranges::any_of(network.components, [](const NamedComponent& entry) {
    return std::holds_alternative<HeightSum>(entry.component);
  });
}

std::vector<int> HeightsOfNodes(const Network& network, const std::vector<int>& order, int input_height) {
  return SizesOfNodes(network, order, input_height, "heights", [](const Component& component, int height) {
    if (std::holds_alternative<HeightSum>(component)) return std::min(height, 1);
    const Sliding* sliding = SlidingOf(component);
    return sliding != nullptr && sliding->over_images() ? sliding->vertical.Outputs(height) : height;
  });
}

}  // namespace jebena

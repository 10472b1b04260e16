// Configs, and the nnet3 file format: the node lines of a config, a blank line, then the components.
#include "base/lines.h"
#include "layers/config_line.h"
#include "model/network.h"

namespace jebena {
namespace {

Node ParseNode(ConfigLine& line) {
  Node node;
  if (line.kind() == "input-node") {
    node.dim = line.Need<int>("dim");
  } else if (line.kind() == "component-node") {
    node.kind = Node::kComponent;
    node.component = line.Need<std::string>("component");
    node.input = Descriptor::Parse(line.Need<std::string>("input"));
  } else if (line.kind() == "dim-range-node") {
    node.kind = Node::kDimRange;
    node.input.parts = {{Term{.node = line.Need<std::string>("input-node")}}};
    node.dim_offset = line.Need<int>("dim-offset");
    node.dim = line.Need<int>("dim");
  } else if (line.kind() == "output-node") {
    node.kind = Node::kOutput;
    node.input = Descriptor::Parse(line.Need<std::string>("input"));
    line.Update("objective", node.objective);
    if (node.objective != "linear" && node.objective != "quadratic")
      Fail("objective= must be linear or quadratic");
  } else {
    Fail("expected a component or a node, found {}", Excerpt(line.kind()));
  }
  node.name = line.Need<std::string>("name");
  line.RefuseLeftovers();
  return node;
}

template <class Item>
void AddOrReplace(std::vector<Item>& items, std::vector<std::string>& defined_here, Item item) {
  if (std::ranges::count(defined_here, item.name) > 0) Fail("'{}' is defined twice", item.name);
  defined_here.push_back(item.name);
  const auto old = std::ranges::find(items, item.name, &Item::name);
  old == items.end() ? items.push_back(std::move(item)) : static_cast<void>(*old = std::move(item));
}

struct ConfigReader {
  void Add(const std::string& text) {
    ConfigLine line(text);
    if (line.kind().empty()) return;
    if (line.kind() != "component") return AddOrReplace(network.nodes, new_nodes, ParseNode(line));
    const auto name = line.Need<std::string>("name");
    Component component = Component::Init(line, Random(seed, "initial parameters").For(name));
    component.name = name;
    line.RefuseLeftovers();
    AddOrReplace(network.components, new_components, std::move(component));
  }

  Network& network;
  int seed;
  std::vector<std::string> new_nodes = {}, new_components = {};
};

}  // namespace

std::string Node::ToString() const {
  switch (kind) {
    case kInput:
      return fmt::format("input-node name={} dim={}", name, dim);
    case kComponent:
      return fmt::format("component-node name={} component={} input={}", name, component, input.ToString());
    case kDimRange:
      return fmt::format("dim-range-node name={} input-node={} dim-offset={} dim={}", name, input.ToString(),
                         dim_offset, dim);
    case kOutput:
      break;
  }
  return fmt::format("output-node name={} input={} objective={}", name, input.ToString(), objective);
}

void Network::AddConfig(const std::string& file, int seed) {
  ConfigReader reader{*this, seed};
  ForEachLine(file, [&](const std::string& line) { reader.Add(line); });
  InContext(file, [&] { Check(); });
}

void Network::AddConfigText(std::string_view text, int seed) {
  ConfigReader reader{*this, seed};
  for (const std::string& line : Split(text, "\n")) InContext(Excerpt(line), [&] { reader.Add(line); });
  Check();
}

Network Network::Read(Reader& in) {
  in.Expect("<Nnet3>");
  if (!Trim(in.Line()).empty()) Fail("expected a line end after <Nnet3>");
  Network network;
  for (std::string text = in.Line(); !Trim(text).empty(); text = in.Line()) {
    InContext(Excerpt(text), [&] {
      ConfigLine line(text);
      network.nodes.push_back(ParseNode(line));
    });
  }
  in.Expect("<NumComponents>");
  for (int left = in.Count(); left > 0; --left) {
    in.Expect("<ComponentName>");
    const std::string name = in.Token();
    network.components
        .emplace_back(InContext("component " + Excerpt(name), [&] { return Component::Read(in); }))
        .name = name;
  }
  in.Expect("</Nnet3>");
  network.Check();
  return network;
}

void Network::Write(Writer& out) const {
  InContext("the network is not fit to be saved", [&] { Check(); });
  out.Token("<Nnet3>").Bytes("\n");
  for (const Node& node : nodes) out.Bytes(node.ToString()).Bytes("\n");
  out.Bytes("\n").Token("<NumComponents>").Int(static_cast<int>(components.size())).Newline();
  for (const Component& component : components) {
    component.Write(out.Token("<ComponentName>").Token(component.name));
    out.Newline();
  }
  out.Token("</Nnet3>");
}

}  // namespace jebena

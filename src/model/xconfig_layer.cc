#include "model/xconfig_layer.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace jebena::xconfig {

Layer::Layer(std::string kind, Values settings, Scope& scope, ExpandedXconfig& result)
    : kind_(std::move(kind)), settings_(std::move(settings)), scope_(scope), result_(result) {
  if (!settings_.contains("input")) return;
  cursor = InContext("input=" + Text("input"), [&] { return ResolveDescriptor(Text("input"), scope); });
}

int Layer::Int(const std::string& option) const {
  return InContext(option, [&] { return Parse<int>(Text(option)); });
}

int Layer::Dim(const std::string& option) const {
  const int dim = Int(option);
  if (dim < 1 || dim > kLargestDim) Fail("{}={} is not from 1 to {}", option, dim, kLargestDim);
  return dim;
}

double Layer::Number(const std::string& option) const {
  const double number = InContext(option, [&] { return Parse<double>(Text(option)); });
  if (!std::isfinite(number)) Fail("{}={} is not finite", option, Text(option));
  return number;
}

bool Layer::Flag(const std::string& option) const {
  return InContext(option, [&] { return ParseBool(Text(option)); });
}

std::string Layer::Pass(std::initializer_list<const char*> options) const {
  std::vector<std::string> words;
  for (const char* option : options) {
    if (!Has(option)) continue;
    Number(option);
    words.push_back(fmt::format("{}={}", option, Text(option)));
  }
  return Join(words, " ");
}

void Layer::Map(const std::string& suffix, const std::string& type, int output_dim,
                const std::string& options) {
  const std::string all = fmt::format("input-dim={} output-dim={} {}", cursor.dim, output_dim, Trim(options));
  Component(suffix, type, output_dim, all, all);
}

void Layer::Elementwise(const std::string& suffix, const std::string& type, const std::string& options) {
  const std::string all = fmt::format("dim={} {}", cursor.dim, options);
  Component(suffix, type, cursor.dim, all, all);
}

void Layer::Component(const std::string& suffix, const std::string& type, int output_dim,
                      const std::string& options, const std::string& ref_options) {
  const std::string node = name() + suffix;
  result_.final_config += fmt::format("component name={} type={} {}\n", node, type, Trim(options));
  result_.ref_config += fmt::format("component name={} type={} {}\n", node, type, Trim(ref_options));
  Line(fmt::format("component-node name={0} component={0} input={1}", node, cursor.text));
  cursor = {node, output_dim};
  if (!scope_.by_name.emplace(node, cursor).second) Fail("the name '{}' is taken", node);
}

void Layer::Line(const std::string& text) {
  result_.final_config += text + "\n";
  result_.ref_config += text + "\n";
}

}  // namespace jebena::xconfig

#include "nnet/xconfig.h"

#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "nnet/xconfig_layer.h"

namespace jebena {
namespace xconfig {
namespace {

constexpr std::string_view kNameStarts = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

bool IsName(std::string_view word) {
  return word.find_first_of(kNameStarts) == 0 &&
         word.find_first_not_of(std::string(kNameStarts) + "0123456789-.") == word.npos;
}

// Removes a value from the front of `rest`. Without quotes, it runs up to the word before the next '='.
std::string TakeValue(std::string_view& rest) {
  if (const std::string_view text = Trim(rest); text.starts_with('"') || text.starts_with('\'')) {
    const size_t close = text.find(text[0], 1);
    if (close == text.npos) Fail("a quotation mark is not closed");
    rest = text.substr(close + 1);
    return std::string(text.substr(1, close - 1));
  }
  size_t end = rest.find('=');
  if (end != rest.npos) {
    end = rest.find_last_of(" \t", rest.substr(0, end).find_last_not_of(" \t"));
    if (end == rest.npos) Fail("a value with '=' in it needs quotation marks: {}", Excerpt(rest));
  }
  const std::string_view value = rest.substr(0, end);
  rest.remove_prefix(value.size());
  return std::string(Trim(value));
}

Settings ParseSettings(std::string_view rest) {
  Settings settings;
  while (!(rest = Trim(rest)).empty()) {
    const size_t equals = rest.find('=');
    const std::string option(Trim(rest.substr(0, equals)));
    if (equals == rest.npos || !IsName(option)) Fail("expected option=value, found {}", Excerpt(rest));
    rest.remove_prefix(equals + 1);
    const std::string value = TakeValue(rest);
    if (value.empty()) Fail("{} has no value", option);
    if (!settings.emplace(option, value).second) Fail("{} is given twice", option);
  }
  return settings;
}

const LayerKind& FindKind(const std::string& name) {
  std::vector<std::string> known;
  for (const LayerKind& kind : LayerKinds()) {
    if (kind.name == name) return kind;
    known.emplace_back(kind.name);
  }
  Fail("the layer kind {} is not supported; these are: {}", Excerpt(name), Join(known, ", "));
}

Settings WithDefaults(Settings given, const LayerKind& kind) {
  const std::string common = kind.name == "input" ? "name " : "name input=[-1] ";
  std::vector<std::string> known, missing;
  for (const std::string& word : SplitWords(common + std::string(kind.options))) {
    const std::vector<std::string> sides = Split(word, "=");
    known.push_back(sides[0]);
    if (sides.size() == 2) given.try_emplace(sides[0], sides[1]);
    if (!given.contains(sides[0])) missing.push_back(sides[0]);
  }
  for (const auto& [option, value] : given) {
    if (std::ranges::count(known, option) == 0) {
      Fail("{} has no option '{}'; it has {}", kind.name, option, Join(known, ", "));
    }
  }
  if (!missing.empty()) Fail("{} needs {}", kind.name, Join(missing, " and "));
  return given;
}

void ExpandLine(const std::string& line, Scope& scope, ExpandedXconfig& result) {
  const auto [kind_name, rest] = SplitFirstWord(line.substr(0, line.find('#')));
  if (kind_name.empty()) return;
  const LayerKind& kind = FindKind(kind_name);
  Layer layer(kind_name, WithDefaults(ParseSettings(rest), kind), scope, result);
  if (!IsName(layer.name())) Fail("{} cannot be a layer's name", Excerpt(layer.name()));
  if (scope.by_name.contains(layer.name())) Fail("the name '{}' is taken", layer.name());
  kind.expand(layer);
  scope.by_name.emplace(layer.name(), layer.cursor);
  scope.layers.push_back(layer.cursor);
}

}  // namespace
}  // namespace xconfig

ExpandedXconfig ExpandXconfig(const std::string& file) {
  xconfig::Scope scope;
  ExpandedXconfig result;
  ForEachLine(file, [&](const std::string& line) { xconfig::ExpandLine(line, scope, result); });
  if (result.final_config.find("\noutput-node ") == std::string::npos) {
    Fail("{}: the network has no output: end it with an output-layer", file);
  }
  return result;
}

}  // namespace jebena

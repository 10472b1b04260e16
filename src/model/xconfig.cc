#include "model/xconfig.h"

#include "base/error.h"
#include "base/text.h"
#include "layers/config_line.h"
#include "model/xconfig_layer.h"

namespace jebena {
namespace xconfig {
namespace {

constexpr std::string_view kNameStarts = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

bool IsName(std::string_view word) {
  return word.find_first_of(kNameStarts) == 0 &&
         word.find_first_not_of(std::string(kNameStarts) + "0123456789-.") == word.npos;
}

const LayerKind& FindKind(const std::string& name) {
  std::vector<std::string> known;
  for (const auto kinds : {KaldiLayerKinds(), KaldiLstmKinds(), OwnLayerKinds()}) {
    for (const LayerKind& kind : kinds) {
      if (kind.name == name) return kind;
      known.emplace_back(kind.name);
    }
  }
  Fail("the layer kind {} is not supported; these are: {}", Excerpt(name), Join(known, ", "));
}

Values TakeSettings(ConfigLine& line, const LayerKind& kind) {
  const std::string common = kind.name == "input" ? "name " : "name input=[-1] ";
  Values settings;
  std::vector<std::string> known, missing;
  for (const std::string& word : SplitWords(common + kind.options)) {
    const size_t equals = word.find('=');
    const std::string& option = known.emplace_back(word.substr(0, equals));
    const std::optional<std::string> given = line.Take<std::string>(option);
    if (given == "") Fail("{}= has no value", option);
    if (!given && equals == word.npos) missing.push_back(option);
    settings[option] = given.value_or(word.substr(equals + 1));
  }
  try {
    line.RefuseLeftovers();
  } catch (const Error& error) {
    Fail("{}; the options of {} are {}", error.what(), kind.name, Join(known, ", "));
  }
  if (!missing.empty()) Fail("{} needs {}", kind.name, Join(missing, " and "));
  return settings;
}

void ExpandLine(ConfigLine line, Scope& scope, ExpandedXconfig& result) {
  if (line.kind().empty()) return;
  const LayerKind& kind = FindKind(line.kind());
  Layer layer(line.kind(), TakeSettings(line, kind), scope, result);
  if (!IsName(layer.name())) Fail("{} cannot be a layer's name", Excerpt(layer.name()));
  if (scope.by_name.contains(layer.name())) Fail("the name '{}' is taken", layer.name());
  kind.expand(layer);
  scope.by_name.emplace(layer.name(), layer.cursor);
  scope.layers.push_back(layer.cursor);
}

}  // namespace
}  // namespace xconfig

ExpandedXconfig ExpandXconfig(const std::string& file) { return ExpandXconfig(file, ReadNetworkLines(file)); }

ExpandedXconfig ExpandXconfig(const std::string& name, std::span<const std::string> lines) {
  xconfig::Scope scope;
  ExpandedXconfig result;
  for (size_t i = 0; i < lines.size(); ++i) {
    InContext(fmt::format("{}, line {}", name, i + 1),
              [&] { xconfig::ExpandLine(ConfigLine(lines[i]), scope, result); });
  }
  if (result.final_config.find("\noutput-node ") == std::string::npos) {
    Fail("{}: the network has no output: end it with an output-layer", name);
  }
  return result;
}

}  // namespace jebena

#include "layers/config_line.h"

#include <algorithm>
#include <tuple>

#include "base/lines.h"

namespace jebena {

std::vector<std::string> ReadNetworkLines(const std::string& file) {
  std::vector<std::string> lines;
  LineReader reader(file);
  for (std::string line; reader.Next(line);) {
    lines.resize(reader.line_number() - 1);
    lines.push_back(line);
  }
  return lines;
}

ConfigLine::ConfigLine(std::string_view text) {
  std::string rest;
  std::tie(kind_, rest) = SplitFirstWord(text.substr(0, text.find('#')));
  while (!rest.empty()) {
    const size_t equals = rest.find('=');
    const std::string key = rest.substr(0, equals);
    if (equals == std::string::npos || SplitWords(key) != std::vector{key}) {
      Fail("expected key=value, found {}", Excerpt(rest));
    }
    const char quote = rest[equals + 1];
    const bool quoted = quote == '"' || quote == '\'';
    const size_t begin = equals + (quoted ? 2 : 1);
    size_t end = rest.find(quoted ? quote : '=', begin);
    if (quoted && end == std::string::npos) Fail("the quotation after {}= is not closed", key);
    if (!quoted && end != std::string::npos) end = rest.find_last_of(" \t", end);
    if (end == std::string::npos || end < begin) end = rest.size();
    if (std::ranges::none_of(values_, [&](const auto& pair) { return pair.first == key; })) {
      values_.emplace_back(key, Trim(std::string_view(rest).substr(begin, end - begin)));
    } else if (kind_ != "component" || key != "max-change") {
      // Kaldi's script repeats that one for the bottleneck of an output, and the first counts.
      Fail("{}= is given twice", key);
    }
    rest = std::string(Trim(std::string_view(rest).substr(std::min(end + 1, rest.size()))));
  }
}

std::optional<std::string> ConfigLine::TakeText(const std::string& key) {
  const auto found = std::ranges::find_if(values_, [&](const auto& pair) { return pair.first == key; });
  if (found == values_.end()) return std::nullopt;
  std::string value = std::move(found->second);
  values_.erase(found);
  return value;
}

void ConfigLine::RefuseLeftovers() const {
  if (!values_.empty()) Fail("{}= is not supported here", values_[0].first);
}

}  // namespace jebena

#include "graph/field_mapping.h"

#include <limits>

#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

std::pair<int, int> ParseFieldRange(const std::string& text) {
  const size_t dash = text.find('-');
  const std::string from = text.substr(0, dash),
                    to = dash == std::string::npos ? text : text.substr(dash + 1);
  const int first = from.empty() ? 1 : TryParse<int>(from).value_or(0);
  const int last = to.empty() ? std::numeric_limits<int>::max() : TryParse<int>(to).value_or(0);
  if (first < 1 || last < first) Fail("expected fields such as 2, 2- or 2-4, found {}", Excerpt(text));
  return {first, last};
}

}  // namespace

void MapFields(std::span<const std::string> inputs, const std::string& fields,
               FunctionRef<std::string(const std::string&)> map) {
  const std::pair<int, int> range = ParseFieldRange(fields);
  Output output("-");
  const auto map_line = [&](const std::string& line) {
    std::vector<std::string> words = SplitWords(line);
    for (int i = range.first - 1; i < range.second && i < words.size(); ++i) words[i] = map(words[i]);
    output.Write(Join(words, " ") + "\n");
  };
  if (inputs.empty()) ForEachLine("-", map_line);
  for (const std::string& input : inputs) ForEachLine(input, map_line);
  output.Commit();
}

int RunFieldProgram(int argc, char** argv, const char* usage, void (*body)(Options&)) {
  std::vector<std::string> words;
  for (int i = 0; i < argc; ++i) {
    std::string& word = words.emplace_back(argv[i]);
    if (word == "-f") word = "--field";
    if ((word == "--field" || word == "--map-oov") && i + 1 < argc) word += std::string("=") + argv[++i];
  }
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  return RunProgram(static_cast<int>(pointers.size()), pointers.data(), usage, body);
}

}  // namespace jebena

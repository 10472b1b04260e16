#include "table/specifier.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

struct SpecifierParts {
  explicit SpecifierParts(const std::string& text) {
    const size_t colon = text.find(':');
    if (colon == std::string::npos) return;
    for (const std::string& word : Split(text.substr(0, colon), ",")) words.emplace_back(Trim(word));
    rest = Trim(std::string_view(text).substr(colon + 1));
  }

  // Removes the word. Options can be negated with an n, which restates the default.
  bool Take(const std::string& word) {
    std::erase(words, "n" + word);
    return std::erase(words, word) > 0;
  }

  void RefuseLeftovers(const std::string& text) const {
    if (!words.empty()) Fail("'{}': the option '{}' does not apply here", text, words[0]);
    if (rest.empty()) Fail("'{}' names no file; write - for standard input or output", text);
  }

  std::vector<std::string> words;
  std::string rest;
};

}  // namespace

bool IsSpecifier(const std::string& text) {
  SpecifierParts parts(text);
  return parts.Take("ark") || parts.Take("scp");
}

ReadSpecifier ReadSpecifier::Parse(const std::string& text) {
  SpecifierParts parts(text);
  ReadSpecifier specifier;
  specifier.is_script = parts.Take("scp");
  if (parts.Take("ark") == specifier.is_script) {
    Fail("'{}' does not name a table to read; write ark:FILE or scp:FILE", text);
  }
  specifier.sorted = parts.Take("s");
  specifier.called_sorted = parts.Take("cs");
  specifier.once = parts.Take("o");
  specifier.permissive = parts.Take("p");
  specifier.background = parts.Take("bg");
  // The data says whether it is text or binary.
  parts.Take("t");
  parts.Take("b");
  parts.RefuseLeftovers(text);
  specifier.file = parts.rest;
  return specifier;
}

WriteSpecifier WriteSpecifier::Parse(const std::string& text) {
  SpecifierParts parts(text);
  const bool script_first = std::ranges::find(parts.words, "scp") < std::ranges::find(parts.words, "ark");
  const bool has_archive = parts.Take("ark"), has_script = parts.Take("scp");
  if (!has_archive && !has_script) Fail("'{}' does not name a table to write; write ark:FILE", text);
  WriteSpecifier specifier;
  parts.Take("b");
  specifier.binary = !parts.Take("t");
  specifier.flush = parts.Take("f");
  specifier.permissive = parts.Take("p");
  parts.RefuseLeftovers(text);
  if (has_archive && has_script) {
    // The usual ending tells the dividing comma from those in the names of folders.
    const size_t ending = parts.rest.find(".ark,");
    const size_t comma = parts.rest.find(',', ending == std::string::npos ? 0 : ending);
    if (script_first || comma == std::string::npos || comma == 0 || comma + 1 == parts.rest.size()) {
      Fail("'{}': an archive with an index is written ark,scp:ARCHIVE,INDEX", text);
    }
    specifier.archive = parts.rest.substr(0, comma);
    specifier.script = parts.rest.substr(comma + 1);
    if (specifier.archive == "-" || specifier.archive.starts_with('|') ||
        specifier.archive == specifier.script) {
      Fail("'{}': an archive with an index must be a file of its own", text);
    }
  } else {
    (has_archive ? specifier.archive : specifier.script) = parts.rest;
  }
  return specifier;
}

}  // namespace jebena

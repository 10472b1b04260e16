// Script files: lines of a key and the place of its value.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/files.h"
#include "table/checksums.h"
#include "table/sources.h"

namespace jebena::internal {

std::pair<std::string, std::string> SplitScriptLine(const std::string& line);
std::map<std::string, std::string> ReadScript(const std::string& name);

// Fetches values from their places. An archive stays open while entries point into it.
class ScriptLoader {
 public:
  ScriptLoader(std::string script, const ErasedCodec& codec, bool permissive)
      : script_(std::move(script)), codec_(codec), permissive_(permissive) {}

  // Null only if the loader is permissive and the value cannot be read.
  ErasedValue Load(const std::string& key, const std::string& place);

 private:
  ErasedValue LoadWhole(const std::string& key, const std::string& place);
  ErasedValue LoadRange(const std::string& key, const std::string& place, const std::string& range);
  void CheckSums(const std::string& key, const std::string& place);

  std::string script_;
  ErasedCodec codec_;
  bool permissive_;
  std::unique_ptr<Input> input_;
  std::map<std::string, std::unique_ptr<SumsChecker>> sums_;  // By archive; null for one that has none.
  // Neighbouring entries are often ranges of one recording.
  std::string sliced_place_;
  ErasedValue sliced_value_;
};

}  // namespace jebena::internal

#include "table/script.h"

#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"

namespace jebena::internal {

std::pair<std::string, std::string> SplitScriptLine(const std::string& line) {
  auto entry = SplitFirstWord(line);
  if (entry.second.empty()) Fail("expected a key and a file name, found only {}", Excerpt(line));
  return entry;
}

std::map<std::string, std::string> ReadScript(const std::string& name) {
  std::map<std::string, std::string> places;
  ForEachLine(name, [&](const std::string& line) {
    const auto [entry, is_new] = places.insert(SplitScriptLine(line));
    if (!is_new) Fail("the key '{}' appears twice", entry->first);
  });
  return places;
}

void ScriptLoader::CheckSums(const std::string& key, const std::string& place) {
  if (input_->buffer().position() == 0) return;
  const std::string archive = place.substr(0, place.rfind(':'));
  auto entry = sums_.find(archive);
  if (entry == sums_.end()) entry = sums_.emplace(archive, SumsChecker::For(archive)).first;
  if (entry->second) entry->second->CheckIndexed(input_->buffer(), key, script_);
}

ErasedValue ScriptLoader::LoadWhole(const std::string& key, const std::string& place) {
  if (!input_ || !input_->MoveTo(place)) input_ = std::make_unique<Input>(place);
  ErasedValue value;
  try {
    CheckSums(key, place);
    Reader in = BeginReading(&input_->buffer(), codec_.framing);
    value = codec_.read(in);
  } catch (const Error& error) {
    input_->BlameProducer();
    Fail("{}: {}", place, error.what());
  }
  input_->Close();
  return value;
}

ErasedValue ScriptLoader::LoadRange(const std::string& key, const std::string& place,
                                    const std::string& range) {
  if (place != sliced_place_) {
    sliced_value_ = LoadWhole(key, place);
    sliced_place_ = place;
  }
  return codec_.slice(sliced_value_.get(), range);
}

ErasedValue ScriptLoader::Load(const std::string& key, const std::string& place) {
  try {
    const size_t bracket = place.rfind('[');
    if (codec_.slice == nullptr || !place.ends_with(']') || bracket == std::string::npos)
      return LoadWhole(key, place);
    return LoadRange(key, place.substr(0, bracket), place.substr(bracket + 1, place.size() - bracket - 2));
  } catch (const Error& error) {
    if (!permissive_) Fail("{}, key '{}': {}", script_, key, error.what());
    Warn("{}, key '{}' is skipped: {}", script_, key, error.what());
    return nullptr;
  }
}

}  // namespace jebena::internal

// Looking values up by key.
#include "table/script.h"
#include "table/specifier.h"

namespace jebena::internal {
namespace {

// Reads forwards only as far as it must, and keeps what the specifier's promises do not let it drop.
class KeyedArchive : public KeyedSource {
 public:
  KeyedArchive(ReadSpecifier specifier, std::unique_ptr<EntrySource> entries)
      : specifier_(std::move(specifier)), entries_(std::move(entries)) {}

  ErasedValue Find(const std::string& key) override {
    if (key != last_asked_) Forget(key);
    last_asked_ = key;
    while (!kept_.contains(key) && !(specifier_.sorted && last_read_ >= key)) {
      std::string next_key;
      ErasedValue value = entries_->Next(next_key);
      if (!value) break;
      if (specifier_.sorted && next_key < last_read_) {
        Fail(
            "{}: '{}' follows '{}', but the option s promises sorted keys; sort with LC_ALL=C, or drop the s",
            specifier_.file, next_key, last_read_);
      }
      if (next_key == last_read_ || kept_.contains(next_key)) {
        Fail("{}: the key '{}' appears twice", specifier_.file, next_key);
      }
      last_read_ = next_key;
      if (!specifier_.called_sorted || next_key >= key) kept_.emplace(next_key, std::move(value));
    }
    const auto entry = kept_.find(key);
    if (entry == kept_.end()) return nullptr;
    if (!entry->second)
      Fail("{}: '{}' is needed again, but the option o promises one use", specifier_.file, key);
    return entry->second;
  }

 private:
  void Forget(const std::string& key) {
    if (specifier_.called_sorted) {
      if (key < last_asked_) {
        Fail("{}: '{}' is needed after '{}', but the option cs promises sorted use; drop the cs",
             specifier_.file, key, last_asked_);
      }
      kept_.erase(kept_.begin(), kept_.lower_bound(key));
    }
    const auto used = kept_.find(last_asked_);
    if (specifier_.once && used != kept_.end()) used->second = nullptr;
  }

  ReadSpecifier specifier_;
  std::unique_ptr<EntrySource> entries_;
  std::map<std::string, ErasedValue> kept_;
  std::string last_read_, last_asked_;
};

class KeyedScript : public KeyedSource {
 public:
  KeyedScript(const ReadSpecifier& specifier, const ErasedCodec& codec)
      : places_(ReadScript(specifier.file)), loader_(specifier.file, codec, specifier.permissive) {}

  ErasedValue Find(const std::string& key) override {
    if (key != last_key_) {
      const auto entry = places_.find(key);
      last_value_ = entry == places_.end() ? nullptr : loader_.Load(key, entry->second);
      last_key_ = key;
    }
    return last_value_;
  }

 private:
  std::map<std::string, std::string> places_;
  ScriptLoader loader_;
  std::string last_key_;
  ErasedValue last_value_;
};

}  // namespace

std::unique_ptr<KeyedSource> OpenKeyed(const std::string& specifier, const ErasedCodec& codec) {
  const ReadSpecifier parsed = ReadSpecifier::Parse(specifier);
  if (parsed.is_script) return std::make_unique<KeyedScript>(parsed, codec);
  return std::make_unique<KeyedArchive>(parsed, OpenSequential(specifier, codec));
}

}  // namespace jebena::internal

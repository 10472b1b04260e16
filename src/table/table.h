// Tables: values under keys, in archives or behind script files. docs/archives.md describes the specifiers.
#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "table/sink.h"
#include "table/sources.h"

namespace jebena {

template <class T>
struct Entry {
  std::string key;
  T value;
};

//   for (auto& [key, features] : SequentialReader<Matrix>("scp:feats.scp")) ...
// Reaching the end checks the producing commands; leaving early ends them without an error.
template <class T>
class SequentialReader {
 public:
  explicit SequentialReader(const std::string& specifier)
      : source_(internal::OpenSequential(specifier, internal::Erase<T>())) {}

  std::optional<Entry<T>> Next() {
    std::string key;
    const internal::ErasedValue value = source_->Next(key);
    if (!value) return std::nullopt;
    return Entry<T>{std::move(key), std::move(*static_cast<T*>(value.get()))};
  }

  struct Iterator {
    Entry<T>& operator*() { return *entry; }
    void operator++() {
      entry.reset();
      entry = reader->Next();
    }
    bool operator==(std::default_sentinel_t) const { return !entry; }

    SequentialReader* reader;
    std::optional<Entry<T>> entry;
  };
  Iterator begin() { return {this, Next()}; }
  std::default_sentinel_t end() { return {}; }

 private:
  std::unique_ptr<internal::EntrySource> source_;
};

// A value stays valid until the next look-up.
template <class T>
class RandomAccessReader {
 public:
  // With `key_map`, such as "ark:utt2spk", each key is translated before it is looked up.
  explicit RandomAccessReader(const std::string& specifier, const std::string& key_map = "")
      : specifier_(specifier), source_(internal::OpenKeyed(specifier, internal::Erase<T>())) {
    if (!key_map.empty()) key_map_ = std::make_unique<RandomAccessReader<std::string>>(key_map);
  }

  // Null if the table has no such key.
  const T* Find(const std::string& key) {
    current_ = source_->Find(key_map_ ? key_map_->At(key) : key);
    return static_cast<const T*>(current_.get());
  }

  const T& At(const std::string& key) {
    if (const T* value = Find(key)) return *value;
    Fail("{} has no entry for '{}'", specifier_, key_map_ ? key_map_->At(key) : key);
  }

 private:
  std::string specifier_;
  std::unique_ptr<internal::KeyedSource> source_;
  std::unique_ptr<RandomAccessReader<std::string>> key_map_;
  internal::ErasedValue current_;
};

// Files appear at Commit, which must be called unless an error is thrown. An empty specifier stands for an
// optional output that was not asked for, and discards everything.
template <class T>
class TableWriter {
 public:
  explicit TableWriter(const std::string& specifier) : sink_(specifier, Codec<T>::kFraming) {}

  bool is_open() const { return sink_.is_open(); }
  void Write(const std::string& key, const T& value) {
    sink_.Write(key, [&](Writer& out) { Codec<T>::Write(out, value); });
  }
  void Commit() { sink_.Commit(); }

 private:
  internal::EntrySink sink_;
};

// Returns the number of entries.
template <class T>
int64_t CopyTable(const std::string& from, const std::string& to) {
  SequentialReader<T> reader(from);
  TableWriter<T> writer(to);
  int64_t count = 0;
  for (const Entry<T>& entry : reader) {
    writer.Write(entry.key, entry.value);
    ++count;
  }
  if (count == 0) Fail("{} has no entries", from);
  writer.Commit();
  return count;
}

}  // namespace jebena

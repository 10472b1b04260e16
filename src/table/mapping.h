// The shapes that many small programs share: change each value of a table, or a value that stands alone.
#pragma once

#include <optional>
#include <string>

#include "table/specifier.h"
#include "table/table.h"

namespace jebena {

// Writes change(key, value) under each key, and returns their number. Errors of `change` name the key.
template <class T, class Change>
int64_t MapTable(const std::string& from, const std::string& to, const Change& change) {
  SequentialReader<T> reader(from);
  TableWriter<decltype(change(from, std::declval<T>()))> writer(to);
  int64_t count = 0;
  for (Entry<T>& entry : reader) {
    writer.Write(entry.key, InContext("key '" + entry.key + "'",
                                      [&] { return change(entry.key, std::move(entry.value)); }));
    ++count;
  }
  if (count == 0) Fail("{} has no entries", from);
  writer.Commit();
  return count;
}

// The same, if the arguments are specifiers; otherwise they are files of one value, and `binary` applies.
template <class T, class Change>
int64_t MapTableOrFile(const std::string& from, const std::string& to, bool binary, const Change& change) {
  if (IsSpecifier(from)) {
    return MapTable<T>(from, to, [&](const std::string&, T value) { return change(std::move(value)); });
  }
  WriteObject(to, change(ReadObject<T>(from)), binary);
  return 1;
}

// A value for each utterance: from a table, perhaps by way of utt2spk, or from one file for all.
template <class T>
class TableOrFile {
 public:
  TableOrFile(const std::string& name, const std::string& key_map) {
    if (IsSpecifier(name)) {
      table_.emplace(name, key_map);
    } else if (key_map.empty()) {
      only_ = ReadObject<T>(name);
    } else {
      Fail("--utt2spk needs a table, but {} is a single file; write ark: or scp: before a table", name);
    }
  }

  const T& At(const std::string& key) { return table_ ? table_->At(key) : only_; }

 private:
  std::optional<RandomAccessReader<T>> table_;
  T only_;
};

}  // namespace jebena

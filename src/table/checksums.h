// The file ".NAME.sums" beside the archive NAME, which counts its entries and has a checksum of each. The
// archive itself stays as Kaldi writes it. docs/archives.md gives the format, and what is noticed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/function_ref.h"

namespace jebena::internal {

struct ArchiveSums {
  struct Record {
    int64_t end;  // It begins where the one before ends.
    uint64_t key_hash;
    uint32_t key_size, checksum;
  };
  // What a line of an index says.
  struct Place {
    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
    int64_t offset;
    uint64_t key_hash;
  };

  int64_t Begin(size_t record) const { return record == 0 ? 0 : records[record - 1].end; }
  Place PlaceOf(size_t record) const {
    return {Begin(record) + records[record].key_size + 1, records[record].key_hash};
  }
  // The record whose value begins there, or records.size().
  size_t RecordAt(int64_t offset) const;

  std::vector<Record> records;
  // Of the archive's first and last bytes. An archive that has neither is another one, and not a damaged one.
  uint32_t head = 0, tail = 0;
  // Sorted: where earlier archives of this name had other keys at offsets that are still in use. They tell a
  // stale index from one whose keys were renamed.
  std::vector<Place> former;
};

class SumsWriter {
 public:
  // Passes what `write` writes, which is the key, a space and the value, on to the archive.
  void Add(const std::string& key, WriteBuffer& archive, FunctionRef<void(std::streambuf*)> write);
  // Calls `commit`, which gives the archive its name. No sums ever stand beside an archive that is not
  // theirs. If nothing was added, the archive gets none.
  void Commit(const std::string& archive, FunctionRef<void()> commit);

 private:
  ArchiveSums sums_;
};

// Checks entries just before they are parsed, in the reader's own buffer, and leaves that where it was.
class SumsChecker {
 public:
  // Null unless `archive` is a file with sums beside it.
  static std::unique_ptr<SumsChecker> For(const std::string& archive);

  // For each entry in turn, and for the end.
  void CheckNext(ReadBuffer& bytes);
  // For the entry at which `bytes` stands, which the line of `key` in the file `script` points to.
  void CheckIndexed(ReadBuffer& bytes, const std::string& key, const std::string& script);

 private:
  // False, from then on, if it turns out that another archive has taken this one's name.
  bool CheckRecord(ReadBuffer& bytes, size_t record);
  bool WasReplaced(ReadBuffer& bytes);
  bool HasMoved(uint64_t key_hash, const std::string& script);

  std::string archive_, file_;
  ArchiveSums sums_;
  size_t next_ = 0;
  bool replaced_ = false;
  std::unique_ptr<std::vector<uint64_t>> keys_since_script_;
};

}  // namespace jebena::internal

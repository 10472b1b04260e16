#include "table/checksums.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <sstream>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"

namespace jebena::internal {
namespace {

namespace fs = std::filesystem;

constexpr int kSumsVersion = 1;
constexpr std::string_view kSumsEnding = ".sums";

uint64_t HashOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// Hashes what passes through it.
class HashingBuffer : public std::streambuf {
 public:
  explicit HashingBuffer(std::streambuf* sink = nullptr) : sink_(sink) { XXH3_64bits_reset(&state_); }
  uint32_t checksum() const { return static_cast<uint32_t>(XXH3_64bits_digest(&state_)); }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    XXH3_64bits_update(&state_, bytes, count);
    return sink_ == nullptr ? count : sink_->sputn(bytes, count);
  }
  int_type overflow(int_type c) override {
    const char byte = traits_type::to_char_type(c);
    if (c != traits_type::eof()) xsputn(&byte, 1);
    return traits_type::not_eof(c);
  }

 private:
  std::streambuf* sink_;
  XXH3_state_t state_{};
};

// Of as many of those bytes as the file has. A short range stays in the buffer for the parser.
uint32_t ChecksumOf(ReadBuffer& bytes, int64_t begin, int64_t end) {
  constexpr int64_t kBlock = 1 << 16;
  const int64_t home = bytes.position();
  HashingBuffer hash;
  for (int64_t at = begin; at < end; at += kBlock) {
    bytes.Seek(at);
    const std::string_view block = bytes.Peek(std::min(kBlock, end - at));
    if (block.empty()) break;
    hash.sputn(block.data(), std::ssize(block));
  }
  bytes.Seek(home);
  return hash.checksum();
}

// The two never overlap, so that one fault cannot change both.
std::pair<uint32_t, uint32_t> HeadAndTail(ReadBuffer& bytes, const ArchiveSums& sums) {
  const int64_t size = sums.records.back().end,
                length = std::min({int64_t{4096}, sums.records[0].end, size / 2});
  return {ChecksumOf(bytes, 0, length), ChecksumOf(bytes, size - length, size)};
}

// Hidden, since scripts read archives by patterns such as trans.*. Empty if there can be none.
std::string SumsFileOf(const std::string& archive) {
  std::error_code failure;
  if (!fs::is_regular_file(archive, failure) && fs::exists(archive, failure)) return "";
  const fs::path path = fs::weakly_canonical(fs::absolute(archive), failure);
  const std::string name = fmt::format(".{}{}", path.filename().string(), kSumsEnding);
  return failure || name.size() > NAME_MAX ? "" : (path.parent_path() / name).string();
}

std::string EncodeSums(const ArchiveSums& sums) {
  std::stringbuf buffer;
  Writer out(&buffer, true);
  out.Token("<ArchiveSums>").Int(kSumsVersion).Raw(sums.head).Raw(sums.tail);
  out.Raw<uint64_t>(sums.records.size()).RawArray(sums.records.data(), sums.records.size());
  out.Raw<uint64_t>(sums.former.size()).RawArray(sums.former.data(), sums.former.size());
  out.Raw(HashOf(buffer.view()));
  return buffer.str();
}

ArchiveSums ReadSums(const std::string& file) {
  std::stringbuf buffer(ReadFile(file));
  Reader in(&buffer, true);
  in.Expect("<ArchiveSums>");
  if (const int version = in.Int(); version != kSumsVersion)
    Fail("it is of version {}, which is not known", version);
  ArchiveSums sums;
  sums.head = in.Raw<uint32_t>();
  sums.tail = in.Raw<uint32_t>();
  sums.records = in.RawArray<ArchiveSums::Record>(in.Raw<uint64_t>());
  sums.former = in.RawArray<ArchiveSums::Place>(in.Raw<uint64_t>());
  const std::string_view all = buffer.view();
  bool sound =
      in.Raw<uint64_t>() == HashOf(all.substr(0, all.size() - sizeof(uint64_t))) && !sums.records.empty();
  for (size_t i = 0; sound && i < sums.records.size(); ++i)
    sound = sums.records[i].end > sums.Begin(i) && sums.records[i].end < INT64_MAX / 2;
  if (!sound) Fail("it is damaged");
  return sums;
}

// Where a damaged file is only a lost hint.
ArchiveSums ReadSumsIfSound(const std::string& file) {
  try {
    return ReadSums(file);
  } catch (const Error&) {
    return {};
  }
}

bool HoldsExactly(ReadBuffer& bytes, int64_t size, const ArchiveSums& sums) {
  if (sums.records.empty() || sums.records.back().end != size) return false;
  for (size_t i = 0; i < sums.records.size(); ++i) {
    if (ChecksumOf(bytes, sums.Begin(i), sums.records[i].end) != sums.records[i].checksum) return false;
  }
  return true;
}

std::vector<ArchiveSums::Place> FormerPlaces(const ArchiveSums& old, const ArchiveSums& now) {
  std::vector<ArchiveSums::Place> places;
  for (size_t i = 0; i < old.records.size(); ++i) places.push_back(old.PlaceOf(i));
  places.insert(places.end(), old.former.begin(), old.former.end());
  std::erase_if(places, [&](const ArchiveSums::Place& place) {
    const size_t record = now.RecordAt(place.offset);
    return record == now.records.size() || now.PlaceOf(record) == place;
  });
  constexpr size_t kGenerations = 4;
  places.resize(std::min(places.size(), kGenerations * now.records.size()));
  std::ranges::sort(places);
  return places;
}

}  // namespace

size_t ArchiveSums::RecordAt(int64_t offset) const {
  const size_t record = std::ranges::lower_bound(records, offset, {}, &Record::end) - records.begin();
  return record < records.size() && PlaceOf(record).offset == offset ? record : records.size();
}

void SumsWriter::Add(const std::string& key, WriteBuffer& archive, FunctionRef<void(std::streambuf*)> write) {
  HashingBuffer hash(&archive);
  write(&hash);
  sums_.records.push_back(
      {archive.position(), HashOf(key), static_cast<uint32_t>(key.size()), hash.checksum()});
}

void SumsWriter::Commit(const std::string& archive, FunctionRef<void()> commit) {
  std::string file = SumsFileOf(archive);
  if (FileExists(file)) {
    sums_.former = FormerPlaces(ReadSumsIfSound(file), sums_);
    if (std::remove(file.c_str()) != 0 && errno != ENOENT) FailWithErrno("cannot remove {}", file);
  }
  commit();
  // A link that led nowhere leads to the archive now.
  file = SumsFileOf(archive);
  if (sums_.records.empty() || file.empty()) return;
  Input written(archive + ":0");
  std::tie(sums_.head, sums_.tail) = HeadAndTail(written.buffer(), sums_);
  WriteFile(file, EncodeSums(sums_));
}

std::unique_ptr<SumsChecker> SumsChecker::For(const std::string& archive) {
  const std::string file = archive != "-" && FileExists(archive) ? SumsFileOf(archive) : "";
  if (!FileExists(file)) return nullptr;
  auto checker = std::make_unique<SumsChecker>();
  checker->archive_ = archive;
  checker->file_ = file;
  try {
    checker->sums_ = ReadSums(file);
  } catch (const Error& error) {
    Fail("{}: {}; remove it to read {} unchecked", file, error.what(), archive);
  }
  return checker;
}

bool SumsChecker::WasReplaced(ReadBuffer& bytes) {
  if (replaced_) return true;
  const auto size = static_cast<int64_t>(fs::file_size(archive_));
  const auto [head, tail] = HeadAndTail(bytes, sums_);
  replaced_ = size >= sums_.records[0].end / 2 && head != sums_.head && tail != sums_.tail;
  if (replaced_) Warn("{} is not the archive that {} describes, so it is not checked", archive_, file_);
  // An archive that was renamed over this one has left its own sums behind.
  for (const fs::path& other : fs::directory_iterator(fs::path(file_).parent_path())) {
    if (!replaced_ && other.extension() == kSumsEnding && other != file_)
      replaced_ = HoldsExactly(bytes, size, ReadSumsIfSound(other));
  }
  return replaced_;
}

bool SumsChecker::CheckRecord(ReadBuffer& bytes, size_t record) {
  if (replaced_) return false;
  if (ChecksumOf(bytes, sums_.Begin(record), sums_.records[record].end) == sums_.records[record].checksum)
    return true;
  if (WasReplaced(bytes)) return false;
  const auto size = static_cast<int64_t>(fs::file_size(archive_));
  const std::string mend =
      fmt::format("write or copy it again or, if it was changed on purpose, remove {}", file_);
  if (size >= sums_.records[record].end)
    Fail("entry {} fails its checksum, so the archive is damaged; {}", record + 1, mend);
  const auto whole =
      std::ranges::upper_bound(sums_.records, size, {}, &ArchiveSums::Record::end) - sums_.records.begin();
  Fail("the archive is cut short: it has {} of its {} entries, and {} of its {} bytes; {}", whole,
       sums_.records.size(), size, sums_.records.back().end, mend);
}

// What has been appended since the sums were written is not checked.
void SumsChecker::CheckNext(ReadBuffer& bytes) {
  if (next_ < sums_.records.size()) CheckRecord(bytes, next_++);
}

// Whether the key is elsewhere in an archive that is newer than its index.
bool SumsChecker::HasMoved(uint64_t key_hash, const std::string& script) {
  if (!keys_since_script_) {
    keys_since_script_ = std::make_unique<std::vector<uint64_t>>();
    std::error_code absent;
    if (fs::is_regular_file(script, absent) && fs::last_write_time(script) < fs::last_write_time(archive_)) {
      for (const ArchiveSums::Record& record : sums_.records) keys_since_script_->push_back(record.key_hash);
      std::ranges::sort(*keys_since_script_);
    }
  }
  return std::ranges::binary_search(*keys_since_script_, key_hash);
}

void SumsChecker::CheckIndexed(ReadBuffer& bytes, const std::string& key, const std::string& script) {
  const ArchiveSums::Place place = {bytes.position(), HashOf(key)};
  const size_t record = sums_.RecordAt(place.offset);
  bool stale = false;
  if (record == sums_.records.size()) {
    const bool appended = place.offset > sums_.records.back().end && !bytes.Peek(1).empty();
    stale = !appended && !WasReplaced(bytes);
  } else if (CheckRecord(bytes, record)) {
    stale = sums_.PlaceOf(record) != place &&
            (std::ranges::binary_search(sums_.former, place) || HasMoved(place.key_hash, script));
  } else if (sums_.PlaceOf(record) == place) {
    // The line was right for the archive that is gone, so the new one must have the same key there.
    stale = ChecksumOf(bytes, sums_.Begin(record), place.offset) != static_cast<uint32_t>(HashOf(key + " "));
  }
  if (stale)
    Fail("the index is stale: {} has been written again since; use the index that was written with it",
         archive_);
}

}  // namespace jebena::internal

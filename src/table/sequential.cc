// Reading a table from its first entry to its last.
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>

#include "base/lines.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "table/checksums.h"
#include "table/script.h"
#include "table/specifier.h"

namespace jebena::internal {
namespace {

class ArchiveSource : public EntrySource {
 public:
  ArchiveSource(const ReadSpecifier& specifier, const ErasedCodec& codec)
      : input_(specifier.file),
        sums_(SumsChecker::For(specifier.file)),
        codec_(codec),
        permissive_(specifier.permissive) {}

  ErasedValue Next(std::string& key) override {
    if (ended_) return nullptr;
    key.clear();
    ErasedValue value;
    try {
      const bool more = ReadKey(key);
      if (sums_) sums_->CheckNext(input_.buffer());
      if (more) {
        Reader in = BeginReading(&input_.buffer(), codec_.framing);
        value = codec_.read(in);
      }
    } catch (const Error& error) {
      input_.BlameProducer();
      const std::string place = key.empty() ? input_.name() : input_.name() + ", key " + Excerpt(key);
      if (!permissive_) Fail("{}: {}", place, error.what());
      Warn("{}: {}; the rest is skipped", place, error.what());
    }
    ended_ = !value;
    // Text that a failing command left unfinished can look whole.
    if (ended_ || (input_.buffer().reached_end() && input_.buffer().sgetc() == EOF)) input_.Close();
    return value;
  }

 private:
  bool ReadKey(std::string& key) {
    constexpr size_t kLongestKey = 4096;
    ReadBuffer& bytes = input_.buffer();
    if (bytes.position() == 0 && bytes.sgetc() == 0xef && bytes.Peek(3) == "\xef\xbb\xbf") bytes.Seek(3);
    int c = bytes.sgetc();
    while (IsSpace(c)) c = bytes.snextc();
    if (c == EOF) return false;
    for (; c != EOF && !IsSpace(c); c = bytes.snextc()) {
      if (c < ' ' || key.size() == kLongestKey) {
        Fail("this is not a key; the archive is damaged, compressed, or holds another kind of value");
      }
      key += static_cast<char>(c);
    }
    if (c == EOF) Fail("the archive is cut short inside this key");
    if (c == ' ' || c == '\t') bytes.sbumpc();
    if (bytes.sgetc() == EOF) Fail("the archive is cut short after this key");
    return true;
  }

  Input input_;
  std::unique_ptr<SumsChecker> sums_;
  ErasedCodec codec_;
  bool permissive_;
  bool ended_ = false;
};

// The files of "cat a.ark b*.ark |", as the shell spells them, if any has sums. For another command, none.
std::vector<std::string> ArchivesOfCat(const std::string& name) {
  if (!name.starts_with("cat ") || !name.ends_with('|')) return {};
  const std::vector<std::string> stages = PipelineStages(name.substr(0, name.size() - 1));
  if (stages.size() != 1 || name.find_first_of("`<>") != name.npos || name.find("$(") != name.npos) return {};
  std::vector<std::string> files;
  std::istringstream words(ReadFile(R"(printf '%s\0')" + name.substr(3)));
  for (std::string word; std::getline(words, word, '\0');) files.push_back(word);
  const auto is_plain = [](const std::string& file) {
    std::error_code absent;
    return std::filesystem::is_regular_file(file, absent) && !file.starts_with('-') && Trim(file) == file &&
           file.find_first_of("|:") == file.npos;
  };
  const auto has_sums = [](const std::string& file) { return SumsChecker::For(file) != nullptr; };
  if (!std::ranges::all_of(files, is_plain) || std::ranges::none_of(files, has_sums)) return {};
  return files;
}

// Does the work of cat, so that each archive is checked against its sums.
class JoinedSource : public EntrySource {
 public:
  JoinedSource(ReadSpecifier specifier, std::vector<std::string> files, const ErasedCodec& codec)
      : specifier_(std::move(specifier)), files_(std::move(files)), codec_(codec) {}

  ErasedValue Next(std::string& key) override {
    while (true) {
      if (ErasedValue value = archive_ ? archive_->Next(key) : nullptr) return value;
      if (next_ == files_.size()) return nullptr;
      specifier_.file = files_[next_++];
      archive_.emplace(specifier_, codec_);
    }
  }

 private:
  ReadSpecifier specifier_;
  std::vector<std::string> files_;
  ErasedCodec codec_;
  size_t next_ = 0;
  std::optional<ArchiveSource> archive_;
};

// Transcripts and the like, which people write: a key and its words on each line.
class TextSource : public EntrySource {
 public:
  TextSource(const ReadSpecifier& specifier, const ErasedCodec& codec)
      : lines_(specifier.file), codec_(codec), permissive_(specifier.permissive) {}

  ErasedValue Next(std::string& key) override {
    for (std::string line; lines_.Next(line);) {
      const auto [first, rest] = SplitFirstWord(line);
      key = first;
      std::stringbuf words(rest);
      Reader in(&words, false);
      try {
        return codec_.read(in);
      } catch (const Error& error) {
        if (!permissive_) Fail("{}, key {}: {}", lines_.Place(), Excerpt(key), error.what());
        Warn("{}, key {} is skipped: {}", lines_.Place(), Excerpt(key), error.what());
      }
    }
    return nullptr;
  }

 private:
  LineReader lines_;
  ErasedCodec codec_;
  bool permissive_;
};

class ScriptSource : public EntrySource {
 public:
  ScriptSource(const ReadSpecifier& specifier, const ErasedCodec& codec)
      : lines_(specifier.file), loader_(specifier.file, codec, specifier.permissive) {}

  ErasedValue Next(std::string& key) override {
    for (std::string line; lines_.Next(line);) {
      const auto entry = InContext(lines_.Place(), [&] { return SplitScriptLine(line); });
      key = entry.first;
      if (ErasedValue value = loader_.Load(key, entry.second)) return value;
    }
    return nullptr;
  }

 private:
  LineReader lines_;
  ScriptLoader loader_;
};

// Keeps one entry ready.
class BackgroundSource : public EntrySource {
 public:
  explicit BackgroundSource(std::unique_ptr<EntrySource> source) : shared_(std::make_shared<Shared>()) {
    // The thread owns the source: a reader that stops early must not wait for a producer that is silent.
    std::thread([shared = shared_, source = std::move(source)] { ReadAhead(*source, *shared); }).detach();
  }

  ~BackgroundSource() override {
    const std::lock_guard lock(shared_->mutex);
    shared_->abandoned = true;
    shared_->changed.notify_all();
  }

  ErasedValue Next(std::string& key) override {
    std::unique_lock lock(shared_->mutex);
    shared_->changed.wait(lock, [&] { return shared_->ready.has_value(); });
    if (shared_->ready->failure) std::rethrow_exception(shared_->ready->failure);
    if (!shared_->ready->value) return nullptr;
    key = shared_->ready->key;
    ErasedValue value = std::move(shared_->ready->value);
    shared_->ready.reset();
    shared_->changed.notify_all();
    return value;
  }

 private:
  struct Result {
    std::string key;
    ErasedValue value;
    std::exception_ptr failure;
  };
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::optional<Result> ready;
    bool abandoned = false;
  };

  static void ReadAhead(EntrySource& source, Shared& shared) {
    for (bool more = true; more;) {
      Result result;
      try {
        result.value = source.Next(result.key);
      } catch (...) {
        result.failure = std::current_exception();
      }
      more = result.value != nullptr;
      std::unique_lock lock(shared.mutex);
      shared.ready = std::move(result);
      shared.changed.notify_all();
      if (more) shared.changed.wait(lock, [&] { return !shared.ready || shared.abandoned; });
      if (shared.abandoned) return;
    }
  }

  std::shared_ptr<Shared> shared_;
};

}  // namespace

std::unique_ptr<EntrySource> OpenSequential(const std::string& specifier, const ErasedCodec& codec) {
  const ReadSpecifier parsed = ReadSpecifier::Parse(specifier);
  std::unique_ptr<EntrySource> source;
  if (parsed.is_script) {
    source = std::make_unique<ScriptSource>(parsed, codec);
  } else if (codec.framing == Framing::kTextOnly) {
    source = std::make_unique<TextSource>(parsed, codec);
  } else if (std::vector<std::string> files = ArchivesOfCat(parsed.file); !files.empty()) {
    source = std::make_unique<JoinedSource>(parsed, std::move(files), codec);
  } else {
    source = std::make_unique<ArchiveSource>(parsed, codec);
  }
  if (parsed.background) source = std::make_unique<BackgroundSource>(std::move(source));
  return source;
}

}  // namespace jebena::internal

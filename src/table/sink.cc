#include "table/sink.h"

#include <exception>
#include <optional>

#include "base/text.h"
#include "table/checksums.h"
#include "table/script.h"
#include "table/specifier.h"

namespace jebena::internal {

struct EntrySink::State {
  WriteSpecifier specifier;
  Framing framing = Framing::kMarked;
  std::optional<Output> archive, index;
  std::map<std::string, std::string> places;
  SumsWriter sums;
};

EntrySink::EntrySink(const std::string& specifier, Framing framing) {
  if (specifier.empty()) return;
  state_ = std::make_unique<State>();
  State& s = *state_;
  s.specifier = WriteSpecifier::Parse(specifier);
  s.framing = framing;
  if (s.specifier.archive.empty()) {
    s.places = ReadScript(s.specifier.script);
    return;
  }
  s.archive.emplace(s.specifier.archive);
  if (!s.specifier.script.empty()) s.index.emplace(s.specifier.script);
}

// Only an error may leave a table unwritten.
EntrySink::~EntrySink() { JEBENA_CHECK(!is_open() || std::uncaught_exceptions() > 0); }

void EntrySink::Write(const std::string& key, FunctionRef<void(Writer&)> write) {
  if (!is_open()) return;
  State& s = *state_;
  if (key.empty() || std::ranges::any_of(key, [](unsigned char c) { return c <= ' '; })) {
    Fail("{} cannot be a key: keys are single words", Excerpt(key));
  }
  if (!s.archive) {
    const auto place = s.places.find(key);
    if (place != s.places.end()) return WriteFileWith(place->second, s.specifier.binary, write, s.framing);
    if (!s.specifier.permissive) Fail("{} does not say where to write '{}'", s.specifier.script, key);
    return;
  }
  const int64_t offset = s.archive->buffer().position() + std::ssize(key) + 1;
  const auto write_entry = [&](std::streambuf* sink) {
    Writer(sink, true).Token(key);
    Writer out = BeginWriting(sink, s.framing, s.specifier.binary);
    write(out);
  };
  // Text has no sums, since people edit it.
  if (s.specifier.binary && s.framing != Framing::kTextOnly && !s.archive->is_stream()) {
    s.sums.Add(key, s.archive->buffer(), write_entry);
  } else {
    write_entry(&s.archive->buffer());
  }
  if (s.specifier.flush || s.archive->is_stream()) s.archive->Flush();
  if (s.index) s.index->Write(fmt::format("{} {}:{}\n", key, s.archive->name(), offset));
}

void EntrySink::Commit() {
  const std::unique_ptr<State> s = std::move(state_);
  if (!s || !s->archive) return;
  // A full disk must show before either file is replaced.
  s->archive->Flush();
  if (s->index && !s->index->is_stream()) s->index->Flush();
  const auto commit = [&] { s->archive->Commit(); };
  s->archive->is_stream() ? commit() : s->sums.Commit(s->archive->name(), commit);
  if (s->index) s->index->Commit();
}

}  // namespace jebena::internal

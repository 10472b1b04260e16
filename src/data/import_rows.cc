#include "data/import_rows.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/sentences.h"

namespace jebena::imports {
namespace {

// A path is never a command or a place in an archive, even if it ends as those do.
std::string PlaceOfFile(const std::string& path) {
  if (path.find_first_of("\n\r") != path.npos) Fail("the path {} holds a line end", Excerpt(path));
  const char last = path[path.find_last_not_of("0123456789")];
  const bool plain = !path.ends_with('|') && !IsSpace(path.back()) && last != ':';
  return plain ? path : "cat <" + ShellQuote(path) + " |";
}

}  // namespace

void Rows::Add(const std::string& origin, FunctionRef<Row()> make) {
  try {
    Row row = make();
    row.origin = origin;
    row.text = WithoutSentenceMarks(row.text);
    const std::string& language = options.language.empty() ? row.language : options.language;
    row.text = options.spoken_form || row.wants_spoken_form ? SpokenForm(row.text, language)
                                                            : TidyTranscript(row.text);
    row.speaker = OneWord(row.speaker);
    rows.push_back(std::move(row));
  } catch (const Error& error) {
    problems.push_back(origin + ": " + error.what());
  }
}

BadLineHandler Rows::BadLines() {
  return [this](const std::string&, const std::string& message) { problems.push_back(message); };
}

std::string EndingOf(const fs::path& path) {
  const std::string ending = FoldCase(path.extension());
  return ending == ".gz" ? FoldCase(path.stem().extension()) : ending;
}

bool HasAudioEnding(const fs::path& path) {
  constexpr std::string_view kEndings[] = {
      ".wav", ".flac", ".mp3", ".ogg",  ".oga", ".opus", ".sph", ".aif", ".aiff", ".au",  ".caf",
      ".w64", ".m4a",  ".aac", ".webm", ".wma", ".amr",  ".mp4", ".m4b", ".mov",  ".3gp", ".3ga",
      ".mka", ".mkv",  ".avi", ".wmv",  ".spx", ".wv",   ".mp2", ".ac3", ".mpg",  ".flv", ".weba"};
  return std::ranges::count(kEndings, FoldCase(path.extension())) > 0;
}

std::string OneWord(const std::string& text) {
  std::string word = Join(SplitWords(PlainText(text)), "_");
  std::ranges::replace_if(
      word, [](unsigned char c) { return c < ' '; }, '_');
  return word;
}

fs::path LocateAudio(const std::string& name, const fs::path& folder) {
  if (name.empty()) Fail("the row names no audio file");
  if (FileExists(folder / name)) return fs::absolute(folder / name);
  // Lists written on Windows have backslashes, and macOS decomposes the accents of file names.
  std::string slashed = name;
  std::ranges::replace(slashed, '\\', '/');
  IdSet spellings = {slashed, ComposeAccents(slashed), DecomposeAccents(slashed)};
  if (!HasAudioEnding(slashed)) spellings.insert({slashed + ".wav", slashed + ".flac", slashed + ".mp3"});
  for (const fs::path& start : {folder, folder / "clips", folder / "wavs", folder / "audio", fs::path()}) {
    for (const std::string& spelling : spellings) {
      if (FileExists(start / spelling)) return fs::absolute(start / spelling);
    }
  }
  return fs::absolute(folder / slashed);
}

Row RowOf(const fs::path& audio, std::string text) {
  const std::string id = OneWord(audio.stem());
  if (id.empty()) Fail("{} names no file", Excerpt(audio.string()));
  return {.id = id, .audio = PlaceOfFile(audio), .text = std::move(text), .recording = id};
}

void CutRow(Row& row, double start, double end, int channel) {
  constexpr double kMostSeconds = 1e7;
  if (!(start >= 0 && start < kMostSeconds && (end == -1 || (end > start && end < kMostSeconds))))
    Fail("a segment cannot run from {} to {} s", start, end);
  row.segment = fmt::format("{:.12g} {:.12g}{}", start, end, channel < 0 ? "" : fmt::format(" {}", channel));
  row.id += fmt::format("-{:08}", std::llround(1000 * start));
}

}  // namespace jebena::imports

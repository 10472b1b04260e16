#include "data/tidy_dir.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/data_dir.h"

namespace jebena {
namespace {

// Yields a file's entries, and throws at the first that is out of order or spelled otherwise than we would.
class TidyReader {
 public:
  TidyReader(const std::string& path, DataFile::Value value) : lines_(path), bytes_(path), value_(value) {}

  bool Next() {
    if (!lines_.Next(line_)) {
      if (bytes_.buffer().sgetc() != EOF) Fail("there is more after the last line");
      return false;
    }
    const auto [key, rest] = SplitFirstWord(line_);
    if (key <= key_) Fail("the lines are not sorted");
    key_ = key;
    rest_ = CanonicalValue(rest, value_);
    line_ = FormatKeyedLines({{key_, rest_}});
    std::string found(line_.size(), '\0');
    bytes_.buffer().sgetn(found.data(), std::ssize(found));
    if (found != line_) Fail("a line is not plainly spelled");
    return true;
  }

  const std::string& key() const { return key_; }
  const std::string& rest() const { return rest_; }
  // With its end.
  const std::string& line() const { return line_; }

 private:
  LineReader lines_;
  Input bytes_;
  DataFile::Value value_;
  std::string key_, rest_, line_;
};

// Takes the next `count` lines of utt2spk, and returns their spk2utt.
KeyedLines GatherSpeakers(TidyReader& utt2spk, int64_t count) {
  KeyedLines spk2utt;
  for (; count > 0 && utt2spk.Next(); --count) {
    std::string& list = spk2utt[utt2spk.rest()];
    list.append(list.empty() ? "" : " ").append(utt2spk.key());
  }
  return spk2utt;
}

// The number of lines, if both files have the same keys.
int CountSameKeys(TidyReader&& a, TidyReader&& b) {
  int count = 0;
  for (; a.Next(); ++count) {
    if (!b.Next() || a.key() != b.key()) Fail("the files disagree");
  }
  if (b.Next()) Fail("the files disagree");
  return count;
}

int CountTidy(const std::string& folder) {
  const std::string utt2spk = folder + "/utt2spk", spk2utt = folder + "/spk2utt";
  int utterances = 0;
  for (const DataFile& file : DataFiles()) {
    const std::string path = folder + "/" + file.name;
    if (!FileExists(path)) continue;
    const bool by_speaker = file.keys == KeyKind::kSpeaker;
    const int count = CountSameKeys({path, file.value}, {by_speaker ? spk2utt : utt2spk, DataFile::kWords});
    if (path == utt2spk) utterances = count;
  }
  TidyReader speakers(utt2spk, DataFile::kOneWord), lists(spk2utt, DataFile::kWords);
  for (const auto& [speaker, list] : GatherSpeakers(speakers, utterances)) {
    if (!lists.Next() || lists.key() != speaker || lists.rest() != list) Fail("spk2utt is out of date");
  }
  if (lists.Next() || utterances == 0) Fail("spk2utt is out of date");
  return utterances;
}

}  // namespace

std::optional<int> CountIfTidy(const std::string& folder) {
  const bool stray_settings = FileExists(folder + "/feature_settings") && !FileExists(folder + "/feats.scp");
  if (FileExists(folder + "/segments") || stray_settings) return std::nullopt;
  try {
    return CountTidy(folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool SplitIfTidy(const std::string& folder, int parts, bool audio_only, const std::string& out) {
  const int64_t total = CountIfTidy(folder).value_or(0);
  if (parts < 1 || parts > total) return false;

  // What goes by speaker is small, and stays in memory. The other files are read on from part to part.
  DataDir by_speaker;
  std::map<std::string, TidyReader> by_utterance;
  for (const DataFile& file : DataFiles()) {
    const std::string path = folder + "/" + file.name;
    if (!FileExists(path) || (audio_only && file.from_audio)) continue;
    if (file.keys == KeyKind::kSpeaker) {
      by_speaker.files[file.name] = ReadKeyedLines(path, file.value);
    } else {
      by_utterance.try_emplace(file.name, path, file.value);
    }
  }
  TidyReader speakers(folder + "/utt2spk", DataFile::kOneWord);
  const auto start = [&](int part) { return (part * total + parts - 1) / parts; };

  for (int part = 0; part < parts; ++part) {
    const std::string prefix = fmt::format("{}/{}/", out, part + 1);
    const int64_t count = start(part + 1) - start(part);
    MakeFolder(prefix);
    std::error_code absent;
    for (const DataFile& file : DataFiles()) std::filesystem::remove(prefix + file.name, absent);
    std::filesystem::remove(prefix + "feature_settings", absent);

    for (auto& [name, reader] : by_utterance) {
      Output output(prefix + name);
      for (int64_t n = 0; n < count && reader.Next(); ++n) output.Write(reader.line());
      output.Commit();
    }
    const KeyedLines spk2utt = GatherSpeakers(speakers, count);
    WriteFile(prefix + "spk2utt", FormatKeyedLines(spk2utt));
    for (auto [name, lines] : by_speaker.files) {
      std::erase_if(lines, [&](const auto& line) { return !spk2utt.contains(line.first); });
      WriteFile(prefix + name, FormatKeyedLines(lines));
    }
    if (by_utterance.contains("feats.scp") && FileExists(folder + "/feature_settings")) {
      WriteFile(prefix + "feature_settings", ReadFile(folder + "/feature_settings"));
    }
  }
  return true;
}

}  // namespace jebena

// Corpora that are folders: data directories, and recordings with their transcripts beside them.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/import_rows.h"
#include "data/sentences.h"

namespace jebena::imports {
namespace {

// The keys of the bad ones are added to `bad`.
KeyedLines ReadGoodLines(const std::string& path, DataFile::Value value, Rows& rows, IdSet& bad) {
  KeyedLines lines;
  if (!FileExists(path)) return lines;
  const auto refuse = [&](const std::string& line, const std::string& message) {
    rows.problems.push_back(message);
    if (const std::string key = SplitFirstWord(line).first; !lines.contains(key)) bad.insert(key);
  };
  LineReader reader(path, refuse);
  for (std::string line; reader.Next(line);) {
    try {
      const auto [key, rest] = SplitFirstWord(line);
      AddKeyedLine(lines, key, CanonicalValue(rest, value));
    } catch (const Error& error) {
      refuse(line, reader.Place() + ": " + error.what());
    }
  }
  return lines;
}

// Kaldi's relative paths start from the recipe's folder, which is two above a data directory.
std::string AbsolutePlace(const std::string& place, const fs::path& folder) {
  for (const fs::path& start : {fs::path(), folder, folder / "../.."}) {
    if (FileExists(start / place)) return fs::absolute(start / place);
  }
  return place;
}

// The files of one name but for their endings.
struct Namesakes {
  std::vector<fs::path> audio;
  std::map<std::string, fs::path> others;
};
using Listing = std::map<fs::path, Namesakes>;

// Hidden files are passed over, and so are the copies that archives from macOS hold.
void ListFolder(const fs::path& folder, std::set<fs::path>& seen, Listing& listing) {
  if (!seen.insert(fs::canonical(folder)).second) return;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (path.filename().string().starts_with('.') || path.filename() == "__MACOSX") continue;
    if (fs::is_directory(path)) {
      ListFolder(path, seen, listing);
    } else if (HasAudioEnding(path)) {
      listing[folder / path.stem()].audio.push_back(path);
    } else {
      listing[folder / path.stem()].others[EndingOf(path)] = path;
    }
  }
}

std::string TextOfFile(const std::string& file) {
  std::string text;
  ForEachLine(file, [&](const std::string& line) { text += line + " "; });
  return TidyTranscript(text);
}

// "h i | y o u" is "hi you".
std::string WordsOfTokens(const std::string& file) {
  return TidyTranscript(Join(Split(Join(SplitWords(TextOfFile(file)), ""), "|"), " "));
}

const fs::path& OnlyAudio(const fs::path& stem, const std::vector<fs::path>& audio) {
  if (audio.size() != 1) Fail("{}.* should have one audio file, and has {}", stem.string(), audio.size());
  return audio[0];
}

bool IsNumbered(const Listing::value_type& entry) {
  const std::string name = entry.first.filename();
  return name.size() == 9 && name.find_first_not_of("0123456789") == name.npos;
}

bool HasNumberedText(const Listing::value_type& entry) {
  return IsNumbered(entry) && (entry.second.others.contains(".wrd") || entry.second.others.contains(".tkn"));
}

bool IsChapter(const Listing::value_type& entry) {
  return entry.first.extension() == ".trans" && entry.second.others.contains(".txt");
}

// Empty if there is none. A .lab file is for a short clip, and an aligner may have left a TextGrid beside it.
fs::path TranscriptOf(const Namesakes& files) {
  for (const char* ending : {".lab", ".textgrid", ".eaf", ".srt", ".vtt", ".txt"}) {
    if (files.others.contains(ending)) return files.others.at(ending);
  }
  return {};
}

void ReadNumberedFiles(const std::string& folder, const Listing& listing, Rows& rows) {
  int other_tokens = 0;
  for (const auto& entry : listing) {
    if (!IsNumbered(entry) || entry.first.parent_path() != (fs::path(folder) / "").parent_path()) continue;
    const std::map<std::string, fs::path>& others = entry.second.others;
    const bool has_tokens = others.contains(".tkn"), by_tokens = has_tokens && !others.contains(".wrd");
    const std::string origin = entry.first.string() + (by_tokens ? ".tkn" : ".wrd");
    rows.Add(origin, [&] {
      Row row = RowOf(fs::absolute(OnlyAudio(entry.first, entry.second.audio)),
                      by_tokens ? WordsOfTokens(origin) : TextOfFile(origin));
      other_tokens += has_tokens && WordsOfTokens(others.at(".tkn")) != row.text;
      if (!others.contains(".id")) return row;
      ForEachLine(others.at(".id"), [&](const std::string& line) {
        const auto [key, value] = SplitFirstWord(line);
        if (key == "speaker_id") row.speaker = value;
      });
      return row;
    });
  }
  if (other_tokens == 0) return;
  rows.notes.push_back(
      fmt::format("{}: {} .tkn files are not the letters of their .wrd; the words are used, so give a "
                  "lexicon that spells them",
                  folder, other_tokens));
}

// LibriSpeech's SUBSET/READER/CHAPTER/READER-CHAPTER.trans.txt.
void ReadChapters(const std::string& folder, const Listing& listing, Rows& rows) {
  IdSet subsets;
  for (const auto& entry : listing) {
    if (IsChapter(entry)) subsets.insert(entry.first.parent_path().parent_path().parent_path());
  }
  if (subsets.size() > 1) {
    Fail("{} holds several subsets, and some may be for testing; name those that you want, of {}", folder,
         Join(std::vector(subsets.begin(), subsets.end()), ","));
  }
  for (const auto& entry : listing) {
    if (!IsChapter(entry)) continue;
    LineReader lines(entry.second.others.at(".txt"), rows.BadLines());
    for (std::string line; lines.Next(line);) {
      rows.Add(lines.Place(), [&] {
        const auto [id, words] = SplitFirstWord(line);
        const fs::path stem = entry.first.parent_path() / id;
        Row row = RowOf(fs::absolute(OnlyAudio(
                            stem, listing.contains(stem) ? listing.at(stem).audio : Namesakes().audio)),
                        words);
        row.speaker = id.substr(0, id.find('-'));
        return row;
      });
    }
  }
}

// Players and downloaders put the language into the name of subtitles, as in talk.nl.srt.
void AdoptSubtitles(Listing& listing) {
  std::map<fs::path, std::vector<fs::path>> by_recording;
  for (const auto& [stem, files] : listing) {
    const std::string code = stem.extension().string().substr(stem.has_extension() ? 1 : 0);
    const auto recording = listing.find(fs::path(stem).replace_extension());
    if (files.audio.empty() && IsSubtitles(TranscriptOf(files)) && IsLanguageCode(code) &&
        recording != listing.end() && TranscriptOf(recording->second).empty())
      by_recording[recording->first].push_back(stem);
  }
  for (const auto& [recording, stems] : by_recording) {
    if (stems.size() > 1)
      Fail("{}.* has subtitles in {} languages; keep only that which is spoken", recording.string(),
           stems.size());
    listing.at(recording).others.merge(listing.extract(stems[0]).mapped().others);
  }
}

// `whole` has the audio, and the speaker of passages that name none.
void ReadPassages(const fs::path& transcript, const fs::path& audio, const Row& whole, Rows& rows) {
  const bool has_times = IsTimedText(transcript);
  std::vector<Passage> passages =
      has_times ? ReadTimedText(transcript, rows.options.tiers) : ReadUntimedText(transcript);
  if (rows.options.cut && (!has_times || IsSubtitles(transcript))) {
    passages = rows.options.cut(audio, passages);
  } else if (!has_times) {
    passages = {Joined(passages)};
  }
  for (const Passage& passage : passages) {
    const bool is_whole = passage.end == -1;
    rows.Add(
        is_whole ? transcript.string() : fmt::format("{}, at {:.2f} s", transcript.string(), passage.begin),
        [&] {
          Row row = whole;
          row.text = passage.text;
          if (is_whole) return row;
          row.speaker = !passage.speaker.empty() ? passage.speaker
                        : !row.speaker.empty()   ? row.speaker
                                                 : row.id;
          CutRow(row, passage.begin, passage.end);
          return row;
        });
  }
}

// Each folder inside the corpus is a speaker.
void ReadPairs(const std::string& folder, const Listing& listing, Rows& rows) {
  std::vector<std::string> strays;
  for (const auto& [stem, files] : listing) {
    const fs::path transcript = TranscriptOf(files);
    if (files.audio.empty()) {
      if (!transcript.empty()) strays.push_back(transcript);
      continue;
    }
    try {
      if (transcript.empty())
        Fail("it has no .txt or .lab file beside it; write one, or move the audio away");
      const fs::path audio = fs::absolute(OnlyAudio(stem, files.audio)),
                     inner = stem.lexically_relative(folder);
      Row whole = RowOf(audio, "");
      if (inner.has_parent_path()) whole.speaker = *inner.begin();
      ReadPassages(transcript, audio, whole, rows);
    } catch (const Error& error) {
      const std::string place = transcript.empty() ? files.audio[0] : transcript, cause = error.what();
      rows.problems.push_back(cause.starts_with(place) ? cause : place + ": " + cause);
    }
  }
  if (strays.empty()) return;
  rows.notes.push_back(
      fmt::format("{} text files have no audio beside them, such as {}", strays.size(), strays[0]));
}

}  // namespace

void ReadDataDirectory(const std::string& folder, Rows& rows) {
  if (!FileExists(folder + "/text")) Fail("{}/text is missing", folder);
  const bool segmented = FileExists(folder + "/segments");
  IdSet bad;
  const KeyedLines audio = ReadGoodLines(folder + "/wav.scp", DataFile::kAnything, rows, bad),
                   text = ReadGoodLines(folder + "/text", DataFile::kTranscript, rows, bad),
                   segments = ReadGoodLines(folder + "/segments", DataFile::kSegment, rows, bad),
                   languages = ReadGoodLines(folder + "/utt2lang", DataFile::kOneWord, rows, bad),
                   origins = ReadOrigins(folder);
  const bool by_speaker = !FileExists(folder + "/utt2spk");
  const KeyedLines speakers =
      by_speaker ? UtterancesToSpeakers(ReadGoodLines(folder + "/spk2utt", DataFile::kWords, rows, bad))
                 : ReadGoodLines(folder + "/utt2spk", DataFile::kOneWord, rows, bad);
  IdSet ids;
  for (const KeyedLines* lines : {segmented ? &segments : &audio, &text, &speakers}) {
    for (const auto& line : *lines) ids.insert(line.first);
  }
  for (const std::string& id : ids) {
    if (bad.contains(id)) continue;
    rows.Add(origins.contains(id) ? origins.at(id) : fmt::format("{}, utterance {}", folder, id), [&] {
      const auto value = [](const KeyedLines& lines, const std::string& key, const char* file) {
        if (!lines.contains(key)) Fail("{} has no line for '{}'", file, key);
        return lines.at(key);
      };
      Row row{.id = id, .text = value(text, id, "text"), .recording = id};
      if (segmented) std::tie(row.recording, row.segment) = SplitFirstWord(value(segments, id, "segments"));
      row.audio = AbsolutePlace(value(audio, row.recording, "wav.scp"), folder);
      if (languages.contains(id)) row.language = languages.at(id);
      if (!speakers.empty()) row.speaker = value(speakers, id, by_speaker ? "spk2utt" : "utt2spk");
      return row;
    });
  }
}

bool ReadFolderOfRecordings(const std::string& folder, Rows& rows) {
  Listing listing;
  std::set<fs::path> seen;
  ListFolder(folder, seen, listing);
  AdoptSubtitles(listing);
  const auto is_pair = [](const auto& entry) {
    return !entry.second.audio.empty() && !TranscriptOf(entry.second).empty();
  };
  if (std::ranges::any_of(listing, IsChapter)) {
    ReadChapters(folder, listing, rows);
  } else if (std::ranges::any_of(listing, HasNumberedText)) {
    ReadNumberedFiles(folder, listing, rows);
  } else if (std::ranges::any_of(listing, is_pair)) {
    ReadPairs(folder, listing, rows);
  } else {
    return false;
  }
  return true;
}

}  // namespace jebena::imports

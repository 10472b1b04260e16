#include "data/imports.h"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "data/sentences.h"
#include "data/spreadsheet.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

struct Row {
  std::string id, audio, text, speaker, origin;
};

std::string OneWord(const std::string& text) { return Join(SplitWords(text), "_"); }

// Lists written on Windows have backslashes.
fs::path Locate(std::string audio, const fs::path& folder) {
  if (audio.empty()) Fail("the row names no audio file");
  if (!FileExists(folder / audio)) std::ranges::replace(audio, '\\', '/');
  return fs::absolute(folder / audio);
}

Row RowOf(const fs::path& audio, std::string text, const std::string& file, int64_t line) {
  return {OneWord(audio.stem()), audio, std::move(text), "", fmt::format("{}, line {}", file, line)};
}

void ReadCsv(const std::string& file, bool needs_text, std::vector<Row>& rows) {
  Cells columns = {"wav_filename"};
  if (needs_text) columns.emplace_back("transcript");
  ForEachRow(file, Quoting::kCsv, columns, {}, [&](const Cells& cells, int64_t line) {
    const fs::path audio = Locate(cells[0], fs::path(file).parent_path());
    rows.push_back(RowOf(audio, needs_text ? TidyTranscript(cells[1]) : "", file, line));
  });
}

void ReadCommonVoice(const std::string& file, std::vector<Row>& rows) {
  ForEachRow(file, Quoting::kNone, {"path", "sentence"}, {"client_id"},
             [&](const Cells& cells, int64_t line) {
               fs::path audio = Locate(cells[0], fs::path(file).parent_path() / "clips");
               // The first releases left the ending out.
               if (!audio.has_extension()) audio += ".mp3";
               rows.push_back(RowOf(audio, SpokenForm(cells[1]), file, line));
               rows.back().speaker = OneWord(cells[2]);
             });
}

// The length is seconds in some lists and milliseconds in others. Only the audio itself is trusted for it.
void ReadList(const std::string& file, std::vector<Row>& rows) {
  LineReader lines(file);
  for (std::string line; lines.Next(line);) {
    const Cells fields = SplitWords(line);
    // A path may hold spaces, so it ends at the first number that follows an existing file, or else the first
    // word.
    const auto path_before = [&](size_t end) {
      const std::string path = Join(Cells(&fields[1], &fields[end]), " ");
      const fs::path beside = Locate(path, fs::path(file).parent_path());
      return FileExists(beside) || !FileExists(path) ? beside : fs::absolute(path);
    };
    size_t length = 2;
    while (length < fields.size() && !(TryParse<double>(fields[length]) && FileExists(path_before(length))))
      ++length;
    if (length >= fields.size()) length = 2;
    if (fields.size() < 3 || !(TryParse<double>(fields[length]) >= 0)) {
      Fail("{}: expected 'id path length words...', found {}", lines.Place(), Excerpt(line));
    }
    const Cells words(fields.begin() + static_cast<int>(length) + 1, fields.end());
    rows.push_back({fields[0], path_before(length), TidyTranscript(Join(words, " ")), "", lines.Place()});
  }
}

std::string TextOfFile(const std::string& file) {
  std::string text;
  ForEachLine(file, [&](const std::string& line) { text += line + " "; });
  return TidyTranscript(text);
}

// "h i | y o u" is "hi you".
std::string WordsOfTokens(const std::string& tokens) {
  return TidyTranscript(Join(Split(Join(SplitWords(tokens), ""), "|"), " "));
}

void ReadNumberedFolder(const std::string& folder, std::vector<Row>& rows) {
  std::map<std::string, std::vector<fs::path>> audio_by_number;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::string number = path.stem(), ending = path.extension();
    if (number.size() != 9 || number.find_first_not_of("0123456789") != number.npos) continue;
    std::vector<fs::path>& audio = audio_by_number[number];
    if (ending != ".wrd" && ending != ".tkn" && ending != ".id") audio.push_back(path);
  }
  int other_tokens = 0;
  for (const auto& [number, audio] : audio_by_number) {
    const std::string base = fs::path(folder) / number, words = base + ".wrd", tokens = base + ".tkn";
    if (audio.size() != 1) Fail("{}.* should have one audio file, and has {}", base, audio.size());
    Row row{number, fs::absolute(audio[0]), "", "",
            FileExists(words) || !FileExists(tokens) ? words : tokens};
    row.text = row.origin == words ? TextOfFile(words) : WordsOfTokens(TextOfFile(tokens));
    if (FileExists(tokens) && WordsOfTokens(TextOfFile(tokens)) != row.text) ++other_tokens;
    if (FileExists(base + ".id")) {
      ForEachLine(base + ".id", [&](const std::string& line) {
        const auto [key, value] = SplitFirstWord(line);
        if (key == "speaker_id") row.speaker = OneWord(value);
      });
    }
    rows.push_back(std::move(row));
  }
  if (other_tokens > 0) {
    Warn(
        "{}: {} .tkn files are not the letters of their .wrd; the words are used, so give a lexicon that "
        "spells them",
        folder, other_tokens);
  }
}

void ReadDataDir(const std::string& folder, std::vector<Row>& rows) {
  const DataDir data = DataDir::Read(folder);
  if (!data.Has("text")) Fail("{}/text is missing", folder);
  if (data.Has("segments"))
    Fail("{} has segments, which cannot be imported; steps/letters/train.sh takes it as it is", folder);
  for (const auto& [id, speaker] : data.utt2spk()) {
    const std::string& place = data.files.at("wav.scp").at(id);
    rows.push_back({id, FileExists(place) ? fs::absolute(place).string() : place,
                    TidyTranscript(data.files.at("text").at(id)), speaker,
                    fmt::format("{}, utterance {}", folder, id)});
  }
}

std::string FormatOf(const std::string& source) {
  std::string ending = fs::path(source).extension();
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return ending == ".csv" ? "deepspeech" : ending == ".tsv" ? "common-voice" : "wav2letter";
}

void ReadSource(const std::string& source, std::string format, std::vector<Row>& rows) {
  if (!FileExists(source)) Fail("{} does not exist", source);
  const size_t before = rows.size();
  if (format.empty()) format = FormatOf(source);
  if (FileExists(source + "/wav.scp")) {
    ReadDataDir(source, rows);
  } else if (format == "deepspeech") {
    ReadCsv(source, true, rows);
  } else if (format == "common-voice") {
    ReadCommonVoice(source, rows);
  } else if (format == "wav2letter") {
    fs::is_directory(source) ? ReadNumberedFolder(source, rows) : ReadList(source, rows);
  } else {
    Fail("--format must be deepspeech, common-voice or wav2letter, not '{}'", format);
  }
  if (rows.size() == before) Fail("{} has no utterances", source);
}

// Rows that share an id, such as files of one name in two folders, are numbered in an order that does not
// depend on theirs. A row that is repeated is kept, since that is how people give data more weight.
ImportedData Assemble(std::vector<Row> rows) {
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::tie(row.id, row.audio); });
  std::map<std::string, const Row*> by_audio;
  IdSet natural_ids;
  for (const Row& row : rows) {
    natural_ids.insert(row.id);
    const Row& first = *by_audio.emplace(row.audio, &row).first->second;
    if (first.text != row.text) {
      Fail("{} has two transcripts; remove one:\n  {}: {}\n  {}: {}", row.audio, first.origin, first.text,
           row.origin, row.text);
    }
  }
  ImportedData result;
  std::map<std::string, int> last_number;
  for (const Row& row : rows) {
    std::string id = row.id;
    if (int& number = last_number[row.id]; ++number > 1) {
      while (natural_ids.contains(id = fmt::format("{}-{}", row.id, number))) ++number;
    }
    result.data.files["wav.scp"][id] = row.audio;
    result.data.files["text"][id] = row.text;
    result.data.files["utt2spk"][id] = row.speaker.empty() ? id : row.speaker;
    result.origins[id] = row.origin;
  }
  return result;
}

}  // namespace

void ImportedData::Write(const std::string& folder) const {
  data.Write(folder);
  WriteFile(folder + "/origins", FormatKeyedLines(origins));
}

ImportedData ImportData(const std::string& sources, const std::string& format) {
  std::vector<Row> rows;
  for (const std::string& source : Split(sources, ",")) {
    if (!Trim(source).empty()) ReadSource(std::string(Trim(source)), format, rows);
  }
  if (rows.empty()) Fail("no file to import is named");
  return Assemble(std::move(rows));
}

DataDir ImportAudioOfCsv(const std::string& file) {
  std::vector<Row> rows;
  ReadCsv(file, false, rows);
  if (rows.empty()) Fail("{} has no rows", file);
  return Assemble(std::move(rows)).data;
}

KeyedLines ReadOrigins(const std::string& folder) {
  const std::string file = folder + "/origins";
  return FileExists(file) ? ReadKeyedLines(file, DataFile::kAnything) : KeyedLines();
}

}  // namespace jebena

#include "data/imports.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/import_rows.h"
#include "data/sentences.h"
#include "data/spreadsheet.h"

namespace jebena {
namespace imports {
namespace {

// "id path length words...", and not a row of a table.
bool LooksLikeWav2letterList(const std::string& line) {
  const std::vector<std::string> fields = SplitWords(line);
  if (fields.size() < 3 || HasAudioEnding(fields[0]) || fields[0].find_first_of(",;|") != std::string::npos)
    return false;
  return std::any_of(fields.begin() + 2, fields.end(),
                     [](const std::string& field) { return TryParse<double>(field); });
}

void ReadListFile(const std::string& file, Rows& rows) {
  const std::string ending = EndingOf(file), &format = rows.options.format;
  if (ending == ".xlsx" || ending == ".xls" || ending == ".ods" || ending == ".numbers")
    Fail("{} is a spreadsheet's own file; save it as CSV in UTF-8", file);
  if (format == "wav2letter") return ReadWav2letterList(file, rows);
  if (ending == ".csv" || ending == ".tsv") return ReadTable(file, rows);
  std::string first;
  LineReader(file, [](const std::string&, const std::string&) {}).Next(first);
  if (first.starts_with('{') || ending == ".jsonl" || ending == ".json") return ReadManifest(file, rows);
  const bool listed = ending == ".lst" || (format.empty() && LooksLikeWav2letterList(first));
  listed ? ReadWav2letterList(file, rows) : ReadTable(file, rows);
}

// The lists in the folder itself. Lhotse's recordings belong to its supervisions.
std::vector<std::string> ListsIn(const fs::path& folder) {
  std::vector<std::string> lists;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::string name = path.filename(), ending = EndingOf(path);
    const bool recordings = ending == ".jsonl" && name.find("recordings") != name.npos;
    if (!name.starts_with('.') && !recordings && std::ranges::count(kListEndings, ending) > 0)
      lists.push_back(path);
  }
  std::ranges::sort(lists);
  return lists;
}

// NAME.tsv or another list of that name, or else a folder NAME; empty if there is neither.
std::string PartOf(const fs::path& folder, const std::string& name) {
  for (const std::string_view ending : kListEndings) {
    if (const fs::path list = folder / (name + std::string(ending)); FileExists(list)) return list;
  }
  return fs::is_directory(folder / name) ? (folder / name).string() : "";
}

// With `test`, the source may be a folder of parts.
void ReadSource(const std::string& source, Rows& rows, Rows* test) {
  try {
    if (!FileExists(source)) Fail("{} does not exist", source);
    if (!fs::is_directory(source)) return ReadListFile(source, rows);
    if (FileExists(source + "/wav.scp")) return ReadDataDirectory(source, rows);
    const bool numbered = FileExists(source + "/000000000.wrd") || FileExists(source + "/000000000.tkn");
    if (test != nullptr && !numbered && !PartOf(source, "train").empty()) {
      for (const std::string name : {"train", "dev", "test"}) {
        const std::string part = PartOf(source, name);
        if (part.empty()) continue;
        if (test != &rows)
          rows.notes.push_back(fmt::format("{} is for {}", part, name == "test" ? "testing" : "training"));
        ReadSource(part, name == "test" ? *test : rows, nullptr);
      }
      return;
    }
    if (ReadFolderOfRecordings(source, rows)) return;
    const std::vector<std::string> lists = ListsIn(source);
    if (lists.size() > 1)
      Fail("{} holds several lists; name those that you want, of {}", source, Join(lists, ","));
    if (lists.empty()) {
      Fail(
          "{} holds no corpus that is known: no wav.scp, no .csv, .tsv, .jsonl or .lst file, and no audio "
          "with .txt, .lab, .srt, .vtt, .TextGrid or .eaf files beside it",
          source);
    }
    ReadListFile(lists[0], rows);
  } catch (const Error& error) {
    rows.problems.emplace_back(error.what());
  } catch (const fs::filesystem_error& error) {
    rows.problems.push_back(
        fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
}

// Gives "a", "a-2", "a-3"... to those that want one name, and passes over what others want.
class UniqueNames {
 public:
  UniqueNames(const std::vector<Row>& rows, std::string Row::*name) {
    for (const Row& row : rows) uses_.emplace(row.*name, 0);
  }

  std::string Take(const std::string& wanted) {
    std::string name = wanted;
    if (int& number = uses_.at(wanted); ++number > 1) {
      while (uses_.contains(name = fmt::format("{}-{}", wanted, number))) ++number;
    }
    return name;
  }

 private:
  std::map<std::string, int> uses_;
};

// Rows that share an id, such as files of one name in two folders, are numbered in an order that does not
// depend on theirs. A row that is repeated is kept, since that is how people give data more weight.
ImportedData Assemble(Rows read) {
  std::vector<Row>& rows = read.rows;
  ImportedData result{
      .data = {}, .origins = {}, .problems = std::move(read.problems), .notes = std::move(read.notes)};
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::tie(row.id, row.audio, row.segment); });
  const bool segmented = std::ranges::any_of(rows, [](const Row& row) { return !row.segment.empty(); });
  UniqueNames ids(rows, &Row::id), recording_ids(rows, &Row::recording);
  std::map<std::pair<std::string_view, std::string_view>, const Row*> by_audio;
  KeyedLines recordings;
  for (const Row& row : rows) {
    const Row& first = *by_audio.try_emplace({row.audio, row.segment}, &row).first->second;
    if (first.text != row.text) {
      result.problems.push_back(fmt::format("{} has two transcripts; remove one:\n  {}: {}\n  {}: {}",
                                            row.audio, first.origin, first.text, row.origin, row.text));
      continue;
    }
    const std::string id = ids.Take(row.id);
    if (segmented && !recordings.contains(row.audio))
      recordings[row.audio] = recording_ids.Take(row.recording);
    const std::string& recording = segmented ? recordings.at(row.audio) : id;
    if (segmented)
      result.data.files["segments"][id] = recording + " " + (row.segment.empty() ? "0 -1" : row.segment);
    result.data.files["wav.scp"][recording] = row.audio;
    result.data.files["text"][id] = row.text;
    result.data.files["utt2spk"][id] = row.speaker.empty() ? id : row.speaker;
    result.origins[id] = row.origin;
  }
  return result;
}

}  // namespace
}  // namespace imports

void ImportOptions::RegisterNames(Options& options) {
  options.Add("audio-column", &audio_column, "What the table or manifest calls the audio's path");
  options.Add("text-column", &text_column, "What it calls the transcript");
  options.Add("speaker-column", &speaker_column, "What it calls the speaker");
  options.Add("tiers", &tiers,
              "The tiers that have the speech, in TextGrids and ELAN's files; by default each speaker's");
}

void ImportOptions::Register(Options& options) {
  options.Add("format", &format,
              "deepspeech, common-voice or wav2letter; by default, what the source holds decides");
  RegisterNames(options);
  options.Add("spoken-form", &spoken_form, "Put the text in lower case, and take out its punctuation");
  options.Add("language", &language,
              "The code of the text's language, such as tr, for its lower case; by default the corpus's own");
}

void ImportedData::Write(const std::string& folder, FolderFiles more) const {
  more.merge(data.AsFiles());
  more["origins"] = FormatKeyedLines(origins);
  UpdateFolder(folder, more);
}

void ImportedData::Check() const {
  if (problems.size() == 1) Fail("{}", problems[0]);
  if (!problems.empty()) Fail("{}\nThose are {} problems", Join(problems, "\n"), problems.size());
}

ImportedData ImportedData::Subset(const IdSet& utterances) const {
  ImportedData subset;
  subset.data = data.Subset(utterances);
  for (const std::string& id : utterances) subset.origins[id] = origins.at(id);
  return subset;
}

ImportedCorpus ImportCorpus(const std::string& sources, const ImportOptions& options) {
  const std::string& format = options.format;
  if (!format.empty() && format != "deepspeech" && format != "common-voice" && format != "wav2letter")
    Fail("--format must be deepspeech, common-voice or wav2letter, not '{}'", format);
  if (!options.language.empty() && !IsLanguageCode(options.language))
    Fail("--language takes a code such as tr or pt-BR, not {}", Excerpt(options.language));
  imports::Rows train{options}, test{options};
  const auto taken = [&] { return train.rows.size() + train.problems.size(); };
  for (const std::string& name : SplitPaths(sources)) {
    const std::string source(Trim(name));
    if (source.empty()) continue;
    const size_t before = taken();
    imports::ReadSource(source, train, options.keeps_test_apart ? &test : &train);
    if (taken() == before) train.problems.push_back(source + " has no utterances");
  }
  if (taken() == 0) Fail("no file to import is named");
  return {imports::Assemble(std::move(train)), imports::Assemble(std::move(test))};
}

DataDir ImportAudioOfCsv(const std::string& file) {
  const ImportOptions options;
  imports::Rows rows{options};
  ForEachRow(file, Quoting::kCsv, {"wav_filename"}, {}, [&](const std::vector<std::string>& cells, int64_t) {
    rows.rows.push_back(
        imports::RowOf(imports::LocateAudio(cells[0], imports::fs::path(file).parent_path()), ""));
  });
  if (rows.rows.empty()) Fail("{} has no rows", file);
  return imports::Assemble(std::move(rows)).data;
}

KeyedLines ReadOrigins(const std::string& folder) {
  const std::string file = folder + "/origins";
  return FileExists(file) ? ReadKeyedLines(file, DataFile::kAnything) : KeyedLines();
}

}  // namespace jebena

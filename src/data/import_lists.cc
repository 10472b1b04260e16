// Corpora that are one file with a row for each utterance: CSV, TSV and wav2letter's lists.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/import_rows.h"
#include "data/sentences.h"
#include "data/spreadsheet.h"

namespace jebena::imports {
namespace {

using Cells = Spreadsheet::Cells;

enum TableColumn { kAudio, kText, kSpeaker, kStart, kEnd, kDuration };

// The audio's and the text's, if the row leaves no doubt: one file, one cell of words, and perhaps a size. A
// header that names speakers but no text leaves doubt too.
std::vector<size_t> GuessAudioAndText(const Cells& cells) {
  const Cells speaker_names = Split(kSpeakerNames, "|");
  std::vector<size_t> audio, words;
  bool names_speakers = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    names_speakers |= std::ranges::count(speaker_names, FoldCase(cells[i])) > 0;
    if (!TryParse<double>(cells[i])) (HasAudioEnding(cells[i]) ? audio : words).push_back(i);
  }
  if (audio.empty() && !names_speakers) return {};
  if (audio.size() == 1 && words.size() == 1 && cells.size() <= 3) return {audio[0], words[0]};
  Fail(
      "the table needs a header row that names the columns path and transcript; if it has other names for "
      "them, give those with --audio-column and --text-column");
}

double ParseSeconds(const std::string& cell, const std::string& column) {
  if (const std::optional<double> seconds = TryParse<double>(cell)) return *seconds;
  Fail("expected seconds, such as 12.5, in the column {}, found {}", column, Excerpt(cell));
}

// A duration without a start only describes the file, and the audio itself is trusted for that.
void CutByColumns(Row& row, const Cells& cells, const Cells& names) {
  if (cells[kStart].empty() && cells[kEnd].empty()) return;
  const double start = names[kStart].empty() ? 0 : ParseSeconds(cells[kStart], names[kStart]);
  double end = -1;
  if (!cells[kEnd].empty()) {
    end = ParseSeconds(cells[kEnd], names[kEnd]);
  } else if (!cells[kDuration].empty()) {
    end = start + ParseSeconds(cells[kDuration], names[kDuration]);
  }
  CutRow(row, start, end);
}

// Two stray quotes, some rows apart, make valid CSV of all that lies between.
void RefuseSwallowedRows(const std::string& text) {
  if (text.find('\n') == text.npos) return;
  for (const std::string& part : Split(text, "\n,;\t|")) {
    if (HasAudioEnding(Trim(part))) Fail("a quote is not closed, and takes in the row of {}", Excerpt(part));
  }
}

std::string DescribeColumns(const Cells& names, int64_t first_line) {
  if (names[kAudio].empty())
    return fmt::format("no header is known, so rows are taken from line {} on", first_line);
  Cells used = names;
  if (used[kStart].empty() || !used[kEnd].empty()) used.pop_back();
  std::erase(used, "");
  return "the columns used are " + Join(used, ", ");
}

}  // namespace

void ReadTable(const std::string& file, Rows& rows) {
  const ImportOptions& options = rows.options;
  const auto named = [](const std::string& given, const std::string& usual) {
    return given.empty() ? usual : given;
  };
  const bool is_csv = options.format == "deepspeech" || (options.format.empty() && EndingOf(file) == ".csv");
  const std::string audio_names = is_csv ? std::string("wav_filename|") + kAudioNames : kAudioNames;
  Spreadsheet sheet{is_csv ? Quoting::kCsv : Quoting::kNone,
                    {named(options.audio_column, audio_names), named(options.text_column, kTextNames)},
                    {kSpeakerNames, "start|start_time|offset", "end|end_time|stop", "duration"}};
  if (!options.speaker_column.empty()) {
    sheet.required.push_back(options.speaker_column);
    sheet.optional.erase(sheet.optional.begin());
  }
  if ((options.audio_column + options.text_column + options.speaker_column).empty())
    sheet.guess_places = GuessAudioAndText;
  const auto origin = [&](int64_t line) { return fmt::format("{}, line {}", file, line); };
  sheet.on_bad_row = [&](const std::string& cause, int64_t line) {
    rows.problems.push_back(origin(line) + ": " + cause);
  };

  const fs::path folder = fs::path(file).parent_path();
  bool first = true;
  sheet.ForEachRow(file, [&](const Cells& cells, int64_t line) {
    if (std::exchange(first, false)) rows.notes.push_back(file + ": " + DescribeColumns(sheet.found, line));
    const bool common_voice = !is_csv && sheet.found[kAudio] == "path" && sheet.found[kText] == "sentence";
    rows.Add(origin(line), [&] {
      RefuseSwallowedRows(cells[kText]);
      fs::path audio = LocateAudio(cells[kAudio], folder);
      if (common_voice && !FileExists(audio)) {
        audio = fs::absolute(folder / "clips" / cells[kAudio]);
        // The first releases left the ending out.
        if (!audio.has_extension()) audio += ".mp3";
      }
      if (!HasAudioEnding(audio) && !FileExists(audio))
        Fail("{} is not an audio file", Excerpt(cells[kAudio]));
      Row row = RowOf(audio, common_voice ? SpokenForm(cells[kText]) : cells[kText]);
      row.speaker = cells[kSpeaker];
      CutByColumns(row, cells, sheet.found);
      return row;
    });
  });
}

// The length is seconds in some lists and milliseconds in others. Only the audio itself is trusted for it.
void ReadWav2letterList(const std::string& file, Rows& rows) {
  LineReader lines(file);
  for (std::string line; lines.Next(line);) {
    rows.Add(lines.Place(), [&] {
      const Cells fields = SplitWords(line);
      // A path may hold spaces, so it ends at the first number that follows an existing file, or else the
      // first word.
      const auto path_before = [&](size_t end) {
        return LocateAudio(Join(Cells(&fields[1], &fields[end]), " "), fs::path(file).parent_path());
      };
      constexpr size_t kMostWordsOfPath = 50;
      const size_t last = std::min(fields.size(), kMostWordsOfPath);
      size_t length = 2;
      while (length < last && !(TryParse<double>(fields[length]) && FileExists(path_before(length))))
        ++length;
      if (length >= last) length = 2;
      if (fields.size() < 3 || !(TryParse<double>(fields[length]) >= 0))
        Fail("expected 'id path length words...', found {}", Excerpt(line));
      Row row = RowOf(path_before(length),
                      Join(Cells(fields.begin() + static_cast<int>(length) + 1, fields.end()), " "));
      row.id = fields[0];
      return row;
    });
  }
}

}  // namespace jebena::imports

// Corpora that are one file with a row for each utterance: CSV, TSV and wav2letter's lists.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/import_rows.h"
#include "data/import_times.h"
#include "data/spreadsheet.h"

namespace jebena::imports {
namespace {

using Cells = Spreadsheet::Cells;

enum TableColumn { kAudio, kText, kSpeaker, kLanguage };

bool NamesAudio(const std::string& cell, const fs::path& folder) {
  if (cell.empty() || HasAudioEnding(cell)) return !cell.empty();
  const fs::path audio = LocateAudio(cell, folder);
  return HasAudioEnding(audio) && FileExists(audio);
}

// The audio's and the text's, if the row leaves no doubt: one file, one cell of words, and perhaps a size. A
// header that names speakers but no text leaves doubt too.
std::vector<size_t> GuessAudioAndText(const Cells& cells, const fs::path& folder) {
  // LJSpeech has a name without its ending, the text as it is written, and the text as it is spoken.
  if (cells.size() <= 3 && !HasAudioEnding(cells[0]) && NamesAudio(cells[0], folder) &&
      !TryParse<double>(cells[1]))
    return {0, cells.size() == 3 && 2 * cells[2].size() > cells[1].size() &&
                       cells[1].find(' ') != std::string::npos
                   ? 2U
                   : 1U};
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

std::string DescribeColumns(const Cells& names, const Cells& more, int64_t first_line) {
  if (names[kAudio].empty())
    return fmt::format("no header is known, so rows are taken from line {} on", first_line);
  Cells used = names;
  used.insert(used.end(), more.begin(), more.end());
  std::erase(used, "");
  return "the columns used are " + Join(used, ", ");
}

}  // namespace

void ReadTable(const std::string& file, Rows& rows) {
  const ImportOptions& options = rows.options;
  const fs::path folder = fs::path(file).parent_path();
  const auto named = [](const std::string& given, const std::string& usual) {
    return given.empty() ? usual : given;
  };
  const bool is_csv = options.format == "deepspeech" || (options.format.empty() && EndingOf(file) == ".csv");
  const std::string audio_names = is_csv ? std::string("wav_filename|") + kAudioNames : kAudioNames;
  Spreadsheet sheet{is_csv ? Quoting::kCsv : Quoting::kNone,
                    {named(options.audio_column, audio_names), named(options.text_column, kTextNames)},
                    {kSpeakerNames, kLanguageNames}};
  if (!options.speaker_column.empty()) {
    sheet.required.push_back(options.speaker_column);
    sheet.optional.erase(sheet.optional.begin());
  }
  if ((options.audio_column + options.text_column + options.speaker_column).empty())
    sheet.guess_places = [&](const Cells& cells) { return GuessAudioAndText(cells, folder); };
  sheet.begins_row = [&](const std::string& cell) { return NamesAudio(cell, folder); };
  sheet.on_bad_row = [&](const std::string& message) { rows.problems.push_back(message); };

  SegmentFields segments;
  bool first = true;
  sheet.ForEachRow(file, [&](const Cells& cells, int64_t line) {
    if (std::exchange(first, false))
      rows.notes.push_back(file + ": " +
                           DescribeColumns(sheet.found, segments.NamesUsed(sheet.others), line));
    const bool common_voice = !is_csv && sheet.found[kAudio] == "path" && sheet.found[kText] == "sentence";
    rows.Add(fmt::format("{}, line {}", file, line), [&] {
      fs::path audio = LocateAudio(cells[kAudio], folder);
      if (common_voice && !FileExists(audio)) {
        audio = fs::absolute(folder / "clips" / cells[kAudio]);
        // The first releases left the ending out.
        if (!audio.has_extension()) audio += ".mp3";
      }
      if (!HasAudioEnding(audio) && !FileExists(audio))
        Fail("{} is not an audio file", Excerpt(cells[kAudio]));
      Row row = RowOf(audio, cells[kText]);
      row.wants_spoken_form = common_voice;
      row.language = cells[kLanguage];
      row.speaker = cells[kSpeaker];
      segments.Cut(sheet.others, row);
      return row;
    });
  });
}

// The length is seconds in some lists and milliseconds in others. Only the audio itself is trusted for it.
void ReadWav2letterList(const std::string& file, Rows& rows) {
  LineReader lines(file, rows.BadLines());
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

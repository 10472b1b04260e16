// What the readers of each kind of corpus share. imports.h is the way in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/lines.h"
#include "data/imports.h"

namespace jebena::imports {

namespace fs = std::filesystem;

// The usual names of columns and of a manifest's keys, the best first.
inline constexpr const char* kAudioNames =
    "path|wav_filename|audio_filepath|audio_path|audio_file|audio|file_name|filename|file_path|filepath|file|"
    "wav_path|wav_file|wav|clip|recording";
inline constexpr const char* kTextNames = "transcript|transcription|sentence|text|words";
inline constexpr const char* kSpeakerNames = "speaker|speaker_id|client_id|spk_id|spk";
inline constexpr const char* kLanguageNames = "locale|language|lang|language_code|lang_id";

inline constexpr std::string_view kListEndings[] = {".tsv", ".csv", ".jsonl", ".json", ".lst"};

struct Row {
  std::string id = "";
  std::string audio = "";  // As wav.scp has it.
  std::string text = "", speaker = "", origin = "";
  std::string segment = "";    // "start end [channel]"; empty for all of the recording.
  std::string recording = "";  // The id that a segment's recording should get.
  std::string language = "";
  bool wants_spoken_form = false;
};

struct Rows {
  // Adds the row that `make` returns, or else its Error as a problem.
  void Add(const std::string& origin, FunctionRef<Row()> make);
  // For a LineReader: a line that is not text is a problem.
  BadLineHandler BadLines();

  const ImportOptions& options;
  std::vector<Row> rows = {};
  std::vector<std::string> problems = {}, notes = {};
};

// In lower case, and without a final ".gz".
std::string EndingOf(const fs::path& path);
bool HasAudioEnding(const fs::path& path);
std::string OneWord(const std::string& text);
// The file that a list in `folder` means. If there is none, where it was most likely meant to be.
fs::path LocateAudio(const std::string& name, const fs::path& folder);
// With the file's name as its id.
Row RowOf(const fs::path& audio, std::string text);
// Seconds; an end of -1 is the recording's, and a channel of -1 is all of them.
void CutRow(Row& row, double start, double end, int channel = -1);

void ReadTable(const std::string& file, Rows& rows);
void ReadWav2letterList(const std::string& file, Rows& rows);
void ReadManifest(const std::string& file, Rows& rows);
void ReadDataDirectory(const std::string& folder, Rows& rows);
// False if the folder, with those inside it, has no recordings with their transcripts beside them.
bool ReadFolderOfRecordings(const std::string& folder, Rows& rows);

}  // namespace jebena::imports

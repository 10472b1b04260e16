// JSON Lines: NeMo's manifests and their like, and Lhotse's cuts, or supervisions with their recordings.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/import_times.h"

namespace jebena::imports {
namespace {

using Json = nlohmann::json;

Json ParseJsonObject(const std::string& line) {
  constexpr int kDeepest = 64;
  const auto limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepest) Fail("the JSON nests more deeply than the limit of {}", kDeepest);
    return true;
  };
  Json object = Json::parse(line, limit_depth, /*allow_exceptions=*/false);
  if (!object.is_object()) Fail("expected one whole JSON object on each line, found {}", Excerpt(line));
  return object;
}

// The value of the first of "a|b|c" that has one; null if none does.
const Json* FindValue(const Json& object, const std::string& keys) {
  for (const std::string& key : Split(keys, "|")) {
    const auto found = object.find(key);
    if (found != object.end() && !found->is_null()) return &*found;
  }
  return nullptr;
}

const Json& NeedValue(const Json& object, std::string_view keys) {
  if (const Json* value = FindValue(object, std::string(keys))) return *value;
  Fail("the key '{}' is missing", keys.substr(0, keys.find('|')));
}

std::string TextOf(const Json& value) {
  if (!value.is_string() && !value.is_number()) Fail("expected text, found {}", Excerpt(value.dump()));
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (text.find('\0') != text.npos) Fail("the text {} holds a zero byte", Excerpt(text));
  return text;
}

double NumberOf(const Json& value) { return Parse<double>(TextOf(value)); }

Row PlainRow(const Json& entry, const fs::path& folder, const ImportOptions& options,
             SegmentFields& segments) {
  const auto named = [](const std::string& given, const char* usual) {
    return given.empty() ? usual : given;
  };
  Row row = RowOf(LocateAudio(TextOf(NeedValue(entry, named(options.audio_column, kAudioNames))), folder),
                  TextOf(NeedValue(entry, named(options.text_column, kTextNames))));
  if (!options.speaker_column.empty()) {
    row.speaker = TextOf(NeedValue(entry, options.speaker_column));
  } else if (const Json* speaker = FindValue(entry, kSpeakerNames)) {
    row.speaker = TextOf(*speaker);
  }
  if (const Json* language = FindValue(entry, kLanguageNames); language && language->is_string())
    row.language = TextOf(*language);
  SegmentFields::Fields fields;
  for (const auto& [key, value] : entry.items())
    fields.emplace_back(key, value.is_string() ? value.get<std::string>()
                             : value.is_null() ? ""
                                               : value.dump());
  segments.Cut(fields, row);
  return row;
}

// The supervision's times count from `offset` in the recording.
Row SupervisedRow(const Json& supervision, const Json& recording, double offset, const fs::path& folder) {
  if (const Json* transforms = FindValue(recording, "transforms"); transforms && !transforms->empty())
    Fail("the recording has transforms, which cannot be applied; import the original, or save its audio");
  const Json *given = FindValue(supervision, "channel"), channel = given ? *given : Json(0);
  for (const Json& source : NeedValue(recording, "sources")) {
    const Json& channels = NeedValue(source, "channels");
    const auto found = std::find(channels.begin(), channels.end(),
                                 channel.is_array() && channel.size() == 1 ? channel[0] : channel);
    if (found == channels.end() && channels != channel) continue;
    if (const std::string type = TextOf(NeedValue(source, "type")); type != "file")
      Fail("the audio is of the type {}, and only files are read from a manifest; save it to one",
           Excerpt(type));
    Row row = RowOf(LocateAudio(TextOf(NeedValue(source, "source")), folder),
                    TextOf(NeedValue(supervision, "text")));
    const double start = offset + NumberOf(NeedValue(supervision, "start"));
    const double end = start + NumberOf(NeedValue(supervision, "duration"));
    const bool one_of_several = channels.size() > 1 && found != channels.end();
    constexpr double kRounding = 1e-3;
    if (one_of_several || start != 0 ||
        std::abs(end - NumberOf(NeedValue(recording, "duration"))) > kRounding)
      CutRow(row, start, end, one_of_several ? static_cast<int>(std::distance(channels.begin(), found)) : -1);
    if (const std::string id = OneWord(TextOf(NeedValue(supervision, "id"))); !id.empty()) row.id = id;
    if (const Json* speaker = FindValue(supervision, "speaker")) row.speaker = TextOf(*speaker);
    if (const Json* language = FindValue(supervision, "language")) row.language = TextOf(*language);
    return row;
  }
  Fail("no source of the recording holds the channel {}", Excerpt(channel.dump()));
}

// Lhotse names the two files alike.
std::map<std::string, Json> RecordingsBeside(const fs::path& supervisions) {
  constexpr std::string_view kOwn = "supervisions";
  std::string name = supervisions.filename();
  const size_t own = name.find(kOwn);
  if (own == name.npos)
    Fail("{} holds supervisions; put that word in its name, and 'recordings' in that of theirs",
         supervisions.string());
  std::map<std::string, Json> recordings;
  ForEachLine(supervisions.parent_path() / name.replace(own, kOwn.size(), "recordings"),
              [&](const std::string& line) {
                const Json recording = ParseJsonObject(line);
                recordings.emplace(TextOf(NeedValue(recording, "id")), recording);
              });
  return recordings;
}

}  // namespace

void ReadManifest(const std::string& file, Rows& rows) {
  const fs::path folder = fs::path(file).parent_path();
  std::optional<std::map<std::string, Json>> recordings;
  SegmentFields segments;
  LineReader lines(file, rows.BadLines());
  for (std::string line; lines.Next(line);) {
    Json entry;
    try {
      entry = ParseJsonObject(line);
      if (entry.contains("tracks")) Fail("this cut is a mixture; import the originals, or save its audio");
    } catch (const Error& error) {
      rows.problems.push_back(lines.Place() + ": " + error.what());
      // If the first line is bad, the file is of another kind.
      if (lines.line_number() == 1) return;
      continue;
    }
    if (const Json* supervisions = FindValue(entry, "supervisions")) {
      if (supervisions->empty()) rows.problems.push_back(lines.Place() + ": the cut has no supervision");
      for (const Json& supervision : *supervisions) {
        rows.Add(lines.Place(), [&] {
          return SupervisedRow(supervision, NeedValue(entry, "recording"),
                               NumberOf(NeedValue(entry, "start")), folder);
        });
      }
    } else if (entry.contains("recording_id") && !FindValue(entry, kAudioNames)) {
      if (!recordings) recordings = RecordingsBeside(file);
      rows.Add(lines.Place(), [&] {
        const std::string id = TextOf(NeedValue(entry, "recording_id"));
        if (!recordings->contains(id)) Fail("the file of recordings has no {}", Excerpt(id));
        return SupervisedRow(entry, recordings->at(id), 0, folder);
      });
    } else {
      rows.Add(lines.Place(), [&] { return PlainRow(entry, folder, rows.options, segments); });
    }
  }
}

}  // namespace jebena::imports

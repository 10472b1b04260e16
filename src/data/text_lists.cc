#include "data/text_lists.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/import_rows.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

ListedText OfFile(const fs::path& file, std::string text) {
  const std::string stem = imports::OneWord(file.stem());
  std::error_code no_file;
  return {std::move(text), stem, fs::weakly_canonical(file, no_file), stem};
}

TextList ReadCorpus(const std::string& source, const ImportOptions& options) {
  const ImportedCorpus corpus = ImportCorpus(source, options);
  const ImportedData& set = corpus.test.size() > 0 ? corpus.test : corpus.train;
  set.Check();
  TextList list;
  for (const auto& [id, text] : set.data.files.at("text")) {
    const std::string recording = set.data.IdOf(id, KeyKind::kRecording);
    const std::string& place = set.data.files.at("wav.scp").at(recording);
    list.items.push_back(place.ends_with('|') ? ListedText{text, id, place, recording} : OfFile(place, text));
    list.items.back().id = id;
    if (set.data.Has("segments"))
      list.items.back().start = Parse<double>(SplitWords(set.data.files.at("segments").at(id))[1]);
  }
  return list;
}

TextList ReadCtm(const std::string& file) {
  TextList list;
  ForEachLine(file, [&](const std::string& line) {
    if (line.starts_with(";;")) return;
    const std::vector<std::string> fields = SplitWords(line);
    if (fields.size() < 5) Fail("expected 'recording channel start duration word', found {}", Excerpt(line));
    // A name that several recordings would share is written as a path.
    const bool is_path = imports::HasAudioEnding(fields[0]);
    list.items.push_back(is_path ? OfFile(fields[0], fields[4])
                                 : ListedText{fields[4], fields[0], "", fields[0]});
    list.items.back().start = Parse<double>(fields[2]);
  });
  return list;
}

// A subtitle's number stands on the line before its times.
TextList OfSubtitles(const std::vector<std::string>& lines) {
  const auto has_times = [&](size_t n) {
    return n < lines.size() && lines[n].find("-->") != std::string::npos;
  };
  std::string text;
  for (size_t n = 0; n < lines.size(); ++n) {
    if (!has_times(n) && !has_times(n + 1)) text += " " + lines[n];
  }
  return {{{text}}, true};
}

// As 'jebena transcribe' prints several files: a file's name, a tab and its words.
bool NamesFile(const std::string& line) {
  const std::string name(Trim(line.substr(0, line.find('\t')))), ending = imports::EndingOf(name);
  const bool is_image =
      ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending.starts_with(".tif");
  return imports::HasAudioEnding(name) || is_image ||
         (line.find('\t') != line.npos && name.find('.') != name.npos && FileExists(name));
}

}  // namespace

TextList ReadTextList(const std::string& source, const ImportOptions& options) {
  const std::string ending = imports::EndingOf(source);
  if (!FileExists(source) || fs::is_directory(source)) return ReadCorpus(source, options);
  if (ending == ".ctm") return ReadCtm(source);
  if (ending == ".csv" || ending == ".lst" || ending == ".xlsx") return ReadCorpus(source, options);
  std::vector<std::string> lines;
  ForEachUntrimmedLine(source, [&](const std::string& line, int64_t) { lines.push_back(line); });
  if (ending == ".srt") return OfSubtitles(lines);
  const auto is_blank = [](const std::string& line) { return Trim(line).empty(); };
  while (lines.size() > 1 && is_blank(lines.back())) lines.pop_back();
  const auto first = std::ranges::find_if_not(lines, is_blank);

  TextList list;
  const auto is_printed = [&](const std::string& line) {
    return is_blank(line) || (NamesFile(line) && std::ranges::count(Trim(line), '\t') <= 1);
  };
  if (first != lines.end() && std::ranges::all_of(lines, is_printed)) {
    for (const std::string& line : lines) {
      const size_t tab = std::min(line.find('\t'), line.size());
      if (!is_blank(line)) list.items.push_back(OfFile(Trim(line.substr(0, tab)), line.substr(tab)));
    }
    return list;
  }
  if (first != lines.end() && (Trim(*first).starts_with('{') || ending == ".tsv"))
    return ReadCorpus(source, options);
  for (std::string& line : lines) list.items.push_back({std::move(line)});
  list.is_plain = true;
  return list;
}

bool BeginsWithIds(const TextList& list) {
  IdSet seen;
  const TextList keyed = WithFirstWordsAsIds(list);
  return !keyed.items.empty() && std::ranges::all_of(keyed.items, [&](const ListedText& item) {
    return item.id.find_first_of("0123456789-_") != std::string::npos && seen.insert(item.id).second;
  });
}

TextList WithFirstWordsAsIds(const TextList& list) {
  TextList keyed;
  for (const ListedText& line : list.items) {
    const auto [id, text] = SplitFirstWord(line.text);
    if (!id.empty()) keyed.items.push_back({text, id, "", id});
  }
  return keyed;
}

}  // namespace jebena

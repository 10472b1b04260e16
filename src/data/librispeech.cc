#include "data/librispeech.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

std::vector<std::filesystem::path> SortedSubfolders(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_directory() && !entry.path().filename().string().starts_with('.')) found.push_back(entry);
  }
  if (error) Fail("cannot list {}: {}", folder.string(), error.message());
  std::ranges::sort(found);
  return found;
}

// The corpus is published as FLAC; smaller copies of it have other formats.
std::string FindRecording(const std::string& stem) {
  for (const char* extension : {".flac", ".wav", ".opus", ".ogg", ".mp3"}) {
    if (FileExists(stem + extension)) return stem + extension;
  }
  Fail("there is no {}.flac (nor .wav, .opus, .ogg or .mp3); unpack the subset again, or remove the line",
       stem);
}

void AddChapter(const std::filesystem::path& folder, DataDir& data) {
  const std::string speaker = folder.parent_path().filename().string() + "-" + folder.filename().string();
  const std::string transcripts = folder / (speaker + ".trans.txt");
  if (!FileExists(transcripts)) Fail("{} is missing; unpack the subset again", transcripts);
  const KeyedLines lines = ReadKeyedLines(transcripts, DataFile::kTranscript);
  InContext(transcripts, [&] {
    if (lines.empty()) Fail("it is empty; unpack the subset again");
    for (const auto& [utterance, words] : lines) {
      if (!utterance.starts_with(speaker + "-"))
        Fail("the id '{}' does not begin with {}-", utterance, speaker);
      data.files["wav.scp"][utterance] = FindRecording(folder / utterance);
      data.files["text"][utterance] = words;
      data.files["utt2spk"][utterance] = speaker;
    }
  });
}

}  // namespace

DataDir ReadLibriSpeech(const std::string& subset) {
  DataDir data;
  for (const auto& reader : SortedSubfolders(std::filesystem::absolute(subset).lexically_normal())) {
    for (const auto& chapter : SortedSubfolders(reader)) AddChapter(chapter, data);
  }
  if (data.files.empty()) Fail("{} is not a subset of LibriSpeech: it has no folders READER/CHAPTER", subset);
  return data;
}

}  // namespace jebena

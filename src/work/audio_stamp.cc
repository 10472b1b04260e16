#include "work/audio_stamp.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/content_hash.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/data_dir.h"

namespace jebena {
namespace {

// With their quotes taken off, and cut at the shell's operators.
std::vector<std::string> WordsOfCommand(const std::string& command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      words.back() += command[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : 0;
    } else if (quote == 0 && (IsSpace(c) || std::string_view("|<>;&()").find(c) != std::string_view::npos)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

bool IsDataFile(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  // Every file is executable on some mounts, so its permissions would not tell.
  const std::string lead(Input(path).buffer().Peek(4));
  return !lead.starts_with("#!") && lead != "\177ELF" && !path.ends_with(".py") && !path.ends_with(".sh");
}

}  // namespace

std::vector<std::string> PlacesOfSamples(const std::string& folder) {
  std::vector<std::string> places;
  for (const std::string& file : {folder + "/wav.scp", folder + "/images.scp"}) {
    if (!FileExists(file)) continue;
    for (const auto& [id, place] : ReadKeyedLines(file, DataFile::kAnything)) places.push_back(place);
  }
  return places;
}

std::vector<std::string> FilesNamedBy(const std::string& place) {
  if (FileExists(place)) return {place};
  if (!place.ends_with('|')) return {place.substr(0, place.rfind(':'))};
  std::vector<std::string> words = WordsOfCommand(place);
  std::erase_if(words, [](const std::string& word) { return !IsDataFile(word); });
  return words;
}

std::string StampSamples(const std::string& folder) {
  std::string stamp;
  for (const std::string& place : PlacesOfSamples(folder)) {
    try {
      const std::vector<std::string> files = FilesNamedBy(place);
      if (files.empty()) stamp += HashOfFile(place).Hex() + "\n";
      for (const std::string& name : files) {
        if (struct stat file{}; stat(name.c_str(), &file) == 0)
          stamp += fmt::format("{} {}.{:09}\n", file.st_size, file.st_mtime, file.st_mtim.tv_nsec);
      }
    } catch (const Error&) {
      // The check of the data reports it, with its row.
      stamp += "unreadable\n";
    }
  }
  return stamp;
}

}  // namespace jebena

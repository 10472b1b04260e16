#include "work/overlaps.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "work/audio_stamp.h"

namespace jebena {
namespace {

using Path = std::filesystem::path;

Path RealPath(const Path& path) {
  std::error_code unreadable;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
}

}  // namespace

void RefuseOverlaps(const std::string& declared, const std::vector<std::string>& data_dirs) {
  std::set<Path> inputs, outputs, written_into;
  for (const std::string& line : Split(declared, "\n")) {
    const std::string role = line.substr(0, line.find(' '));
    const Path path = line.substr(line.find(' ') + 1);
    if (role == "--in" || role == "--source") {
      if (path.is_absolute()) inputs.insert(path);
    } else if (role == "--data") {
      // The folder above would be read as a corpus of parts on the next run.
      written_into.insert({RealPath(path), RealPath(path.parent_path())});
    } else if (!path.empty() && (data_dirs.empty() || *path.begin() != "downloads")) {
      outputs.insert(RealPath(path));
    }
  }
  const auto refuse_if_in_output = [&](const Path& input) {
    const Path real = RealPath(input);
    for (Path above = real; above.has_relative_path(); above = above.parent_path()) {
      if (!outputs.contains(above) && !(above == real && written_into.contains(real))) continue;
      Fail("{} is an input, but the recipe writes its own files to {}; move it, or give another --work",
           input.string(), above.string());
    }
  };
  for (const Path& input : inputs) refuse_if_in_output(input);

  std::set<Path> folders;
  written_into.clear();
  for (const std::string& folder : data_dirs) {
    for (const std::string& place : PlacesOfSamples(folder)) {
      for (const Path file : FilesNamedBy(place)) {
        if (folders.insert(file.parent_path()).second) refuse_if_in_output(file);
      }
    }
  }
}

}  // namespace jebena

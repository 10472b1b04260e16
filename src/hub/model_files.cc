#include "hub/model_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "hub/hub_cache.h"

namespace jebena {

ModelFiles::ModelFiles(const std::string& name) : name_(name) {
  if (std::filesystem::is_directory(name)) {
    finder_ = [folder =
                   std::filesystem::absolute(name)](const std::string& file) -> std::optional<std::string> {
      if (!std::filesystem::is_regular_file(folder / file)) return std::nullopt;
      return folder / file;
    };
  } else if (HubCache::IsName(name)) {
    finder_ = [name, hub = HubCache(name)](const std::string& file) mutable {
      return InContext(name, [&] { return hub.Find(file); });
    };
  } else {
    Fail("{} is neither a folder nor the name of a model, such as openai/whisper-small", Excerpt(name));
  }
}

bool ModelFiles::Has(const std::string& file) {
  if (found_.contains(file)) return true;
  // The names of shards come from somebody else's index.
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  if (file.empty() || file[0] == '.' || !std::ranges::all_of(file, is_plain))
    Fail("{} cannot be the name of a file of {}", Excerpt(file), name_);
  const std::optional<std::string> path = finder_(file);
  if (path) found_[file] = *path;
  return path.has_value();
}

const std::string& ModelFiles::Path(const std::string& file) {
  if (!Has(file)) Fail("{} has no {}", name_, file);
  return found_[file];
}

}  // namespace jebena

#include "base/plain_path.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace jebena {

PlainPath::PlainPath(const std::string& folder, const std::string& name) : path_(folder + "/" + name) {
  namespace fs = std::filesystem;
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(path_, failure).lexically_relative(fs::canonical(folder));
  if (failure || name.starts_with('/') || real.empty() || *real.begin() == "..")
    Fail("{} leads out of {}; put the file itself there", Excerpt(name), folder);
  if (!fs::is_regular_file(path_, failure)) Fail("{} is missing from {}", Excerpt(name), folder);
}

}  // namespace jebena

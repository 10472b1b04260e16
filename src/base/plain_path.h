// A path that somebody else's data has named, and that cannot be a command, a table or a file elsewhere.
#pragma once

#include <string>

namespace jebena {

class PlainPath {
 public:
  // Throws unless `name` is a plain file in the folder, reached by no link that leaves it.
  PlainPath(const std::string& folder, const std::string& name);

  // Fit for anything that takes an extended file name.
  const std::string& name() const { return path_; }

 private:
  std::string path_;
};

}  // namespace jebena

// The files of a Hugging Face model: in a folder, or on the hub, from which each comes when it is asked for.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "hub/json.h"

namespace jebena {

class ModelFiles {
 public:
  // Gives the path of a file, or nothing.
  using Finder = std::function<std::optional<std::string>(const std::string& file)>;

  // A folder that exists; or else OWNER/NAME, perhaps with @REVISION.
  explicit ModelFiles(const std::string& name);
  ModelFiles(std::string name, Finder finder) : name_(std::move(name)), finder_(std::move(finder)) {}

  const std::string& name() const { return name_; }
  bool Has(const std::string& file);
  // Throws if there is none.
  const std::string& Path(const std::string& file);
  Json ReadJson(const std::string& file) { return Json::Read(Path(file)); }
  // The paths of all that have been found so far, by name.
  const std::map<std::string, std::string>& found() const { return found_; }

 private:
  std::string name_;
  Finder finder_;
  std::map<std::string, std::string> found_;
};

}  // namespace jebena

// What the recipes have written in a work folder, which is all that they may remove. Its file has the lines
//
//   jebena-ledger 1
//   home PATH        where the work folder was
//   HASH PATH        for each file
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace jebena {

class Ledger {
 public:
  using Paths = std::vector<std::string>;
  enum class Depth {
    kAll,
    kResults,  // Not logs, scratch, or the folders that later stages add to a model.
    kTop,
  };

  // Paths start from the current folder, which is the work folder and is called `home`.
  Ledger(std::string file, const std::string& home);
  void Save() const;

  void Record(const Paths& paths, Depth depth);
  bool Knows(const std::string& path) const { return hashes_.contains(path); }
  // Changes when one of the recorded results under the paths does. Other files play no part.
  std::string Digest(const Paths& paths) const;
  // The files under the paths that are not as they were recorded.
  Paths Foreign(const Paths& paths) const;
  // Removes all others, and returns the paths under which something is left.
  Paths RemoveOwn(const Paths& paths);

 private:
  // Empty if there is no such file.
  std::string HashOf(const std::string& path) const;
  bool IsOwn(const std::string& path) const;
  Paths RecordedUnder(const std::string& root) const;
  void FollowMove(const std::string& home);

  std::string file_, home_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace jebena

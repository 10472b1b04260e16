// Files of a model on the Hugging Face hub, kept as the hub's own clients keep them:
//
//   CACHE/models--OWNER--NAME/refs/REVISION           a commit
//                             snapshots/COMMIT/FILE   a link to blobs/HASH
//                             .no_exist/COMMIT/FILE   the hub has no such file
//
// A revision that the cache knows is not looked up again, so a run does not change when the model does.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace jebena {

class HubCache {
 public:
  // OWNER/NAME, perhaps with @REVISION.
  static bool IsName(const std::string& name);
  explicit HubCache(const std::string& name);

  // Downloads it unless it is there; nothing if the model has no such file.
  std::optional<std::string> Find(const std::string& file);

 private:
  struct Remote {
    std::string commit, hash;
    int64_t bytes;
  };

  std::string Url(const std::string& file) const;
  std::optional<Remote> Ask(const std::string& file) const;
  void Download(const std::string& file, const Remote& remote) const;

  std::string model_, revision_, commit_;
  std::filesystem::path folder_;
};

}  // namespace jebena

#include "base/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/error.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// Where the chain of links ends, or nothing if it leads to a descriptor, as /dev/stdout does.
fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code failure;
  for (int hop = 0; hop < kMostLinks && fs::is_symlink(path, failure); ++hop) {
    if (path.string().starts_with("/proc/") || path.string().starts_with("/dev/fd/")) return {};
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

StagedFile::StagedFile(const std::string& path) : path_(path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  const fs::path target = exists && !S_ISREG(old.st_mode) ? fs::path() : FollowLinks(path);
  if (target.empty()) {
    file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    target_ = target;
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    aside_ = folder / fmt::format(".jebena-{}-{:08x}.part", getpid(), std::random_device()());
    // A file with no name vanishes even if we are killed; not every file system offers one.
    if (access("/proc/self/fd", X_OK) == 0) {
      file_ = FileDescriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    }
    if (!file_.is_open()) {
      file_ = FileDescriptor(open(aside_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
      aside_exists_ = file_.is_open();
    }
    if (exists && file_.is_open()) fchmod(file_.number(), old.st_mode & 0777);
  }
  if (!file_.is_open()) FailWithErrno("cannot create {}", path);
}

StagedFile::~StagedFile() {
  if (aside_exists_) unlink(aside_.c_str());
}

void StagedFile::Prepare() {
  if (!file_.is_open()) return;
  if (!is_direct() && !aside_exists_) {
    const std::string handle = fmt::format("/proc/self/fd/{}", file_.number());
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, aside_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      FailWithErrno("cannot create {}", path_);
    }
    aside_exists_ = true;
  }
  if (!file_.Close()) FailWithErrno("cannot write to {}", path_);
}

void StagedFile::Commit() {
  Prepare();
  if (!is_direct() && rename(aside_.c_str(), target_.c_str()) != 0) FailWithErrno("cannot replace {}", path_);
  aside_exists_ = false;
}

}  // namespace jebena

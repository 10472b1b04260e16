// A file that takes its name only when it is complete.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace jebena {

// Until Commit, an older file of that name stays whole. A link leads to the file that is replaced; FIFOs
// and devices are written directly.
class StagedFile {
 public:
  explicit StagedFile(const std::string& path);
  StagedFile(const StagedFile&) = delete;
  ~StagedFile();

  int descriptor() const { return file_.number(); }
  bool is_direct() const { return target_.empty(); }
  // Does whatever needs room on the disk, so that several files can be committed together.
  void Prepare();
  void Commit();

 private:
  std::string path_, target_, aside_;
  bool aside_exists_ = false;
  FileDescriptor file_;
};

}  // namespace jebena

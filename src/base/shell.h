// Shell commands whose every stage is checked.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jebena {

// The stages of "a | b | c"; none if the text is more than one plain pipeline.
std::vector<std::string> PipelineStages(const std::string& command);

// A command running under bash. It fails if any stage fails, except that a stage may be cut off by a later
// one that stops reading and succeeds.
class ShellCommand {
 public:
  struct Setup {
    int input = -1, output = -1, errors = -1;  // Descriptors; -1 inherits ours.
    bool own_process_group = false;
    std::vector<std::string> environment = {};  // NAME=value, over ours.
  };
  struct Outcome {
    int status = 0;       // As the shell counts it: 128 + n for signal n.
    std::string failure;  // "'gunzip -c x.gz' ended with status 1"; empty on success.
    rusage usage{};
  };

  ShellCommand(const std::string& command, const Setup& setup);
  ShellCommand(const ShellCommand&) = delete;
  // Ends a command that nobody waited for.
  ~ShellCommand();

  pid_t pid() const { return pid_; }
  Outcome Wait();
  // Waits, and throws on failure.
  void Finish();

 private:
  std::string command_;
  FileDescriptor report_;
  pid_t pid_ = -1;
  bool own_process_group_;
};

}  // namespace jebena

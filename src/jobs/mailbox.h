// The folder through which a submitter and its jobs on other machines talk: q/NAME/, beside the logs.
//
//   owner      the name of the array that is wanted, and a count that grows while its submitter lives
//   job.sh     what the scheduler runs
//   N.state    "running", "interrupted", or the status with which job N ended
//   N.out      what the runner of job N has to say
//   errors     what the scheduler has to say
//
// Nothing relies on locks or on the machines' clocks agreeing, and any file may be late. No file is asked for
// before its folder lists it, since NFS would remember its absence for half a minute.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace jebena {

// Empty if it cannot be read now.
std::set<std::string> NamesIn(const std::string& folder);

class Mailbox {
 public:
  static constexpr const char* kRunning = "running";
  static constexpr const char* kInterrupted = "interrupted";

  struct Owner {
    std::string array, beat;
  };

  explicit Mailbox(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  std::string Path(const std::string& file) const { return folder_ + "/" + file; }
  // The trimmed text; empty if the file cannot be read now.
  std::string Read(const std::string& file) const;

  Owner owner() const;
  void SetOwner(const std::string& array, int64_t beat) const;

  std::string State(int job) const { return Read(std::to_string(job) + ".state"); }
  std::optional<int> Status(int job) const;
  void SetState(int job, const std::string& state) const;

  // As far as it can: a node may still have a file open.
  void Remove() const;

 private:
  std::string folder_;
};

}  // namespace jebena

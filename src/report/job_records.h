// The jobs of a run, as their logs tell of them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace jebena {

struct JobRecord {
  enum State { kUnfinished, kRunning, kDone, kFailed, kInterrupted };

  std::string log;
  State state = kUnfinished;
  int status = 0;
  double seconds = 0, cpu_seconds = 0;
  int64_t peak_memory = 0;
  std::string last_message = {};
};

// Warnings of one program that differ only in their names and numbers.
struct WarningKind {
  std::string program, first_message, first_log;
  int count = 0;
};

struct JobRecords {
  // Passes over a file that is not a job's log.
  void Add(const std::string& log);

  std::vector<const JobRecord*> InState(JobRecord::State state) const;
  // The commonest first.
  std::vector<WarningKind> Warnings() const;

  std::vector<JobRecord> jobs;
  std::map<std::vector<std::string>, WarningKind> warnings;  // By their words, less names and numbers.
};

// "exp/tri: align" for exp/tri/log/align.20.3.log.
std::string JobFamily(const std::string& log);

}  // namespace jebena

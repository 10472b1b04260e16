// What a launcher's command line asks for, whichever machine is to run it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jebena {

struct Job {
  std::string name;  // "JOB=3"; empty outside an array.
  std::string log, command;
};

// [options] [JOB=1:N] [options] LOG COMMAND...
struct JobRequest {
  static JobRequest Parse(const std::vector<std::string>& words);

  int size() const { return last - first + 1; }
  // Counted from 0.
  Job At(int index) const;

  // The needs of each job; 0 where none is stated.
  int threads = 0;
  int gpus = 0;
  int64_t memory_bytes = 0;
  int seconds = 0;

  int most_at_once = 0;
  std::string cluster_config;

  std::string variable;
  int first = 1, last = 1;
  std::string log, command;
};

// A word without white space reaches the shell bare, so that '|' and '>' work; any other is quoted.
std::string JobCommandLine(const std::vector<std::string>& words);

}  // namespace jebena

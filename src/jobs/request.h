// What a launcher's command line asks for, whichever machine is to run it.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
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

  int most_at_once = std::numeric_limits<int>::max();

  // For a cluster only.
  std::string cluster_config;
  std::map<std::string, std::string> site_options;  // "--name value", for the configuration to explain.
  std::vector<std::string> scheduler_words;         // "-q all.q", passed on as they are.

  std::string variable;
  int first = 1, last = 1;
  std::string log, command;
};

std::string ReplaceAll(std::string text, const std::string& from, const std::string& to);

// A word without white space reaches the shell bare, so that '|' and '>' work; any other is quoted.
std::string JobCommandLine(const std::vector<std::string>& words);

}  // namespace jebena

// Kaldi's conf/queue.conf and conf/slurm.conf, which turn a launcher's options into a scheduler's:
//
//   command sbatch --export=PATH
//   option mem=* --mem $0     # any value, which replaces $0
//   option mem=0              # one value, which wins over *
//   default gpu=0             # where the option is not given
#pragma once

#include <map>
#include <string>

#include "jobs/request.h"

namespace jebena {

class ClusterConfig {
 public:
  static ClusterConfig Read(const std::string& file);
  static ClusterConfig FromText(std::string_view text);

  // The command with the options for that request, as shell text.
  std::string SubmitCommand(const JobRequest& request) const;

 private:
  void AddLine(std::string_view line);

  std::string name_ = "the built-in configuration";
  std::string command_;
  std::map<std::string, std::map<std::string, std::string>> rules_;  // By option, then by value.
  std::map<std::string, std::string> defaults_;
};

}  // namespace jebena

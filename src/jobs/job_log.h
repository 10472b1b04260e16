// A job's log, in the layout that Kaldi's tools read: the command, the start, the output, the accounts.
#pragma once

#include <sys/resource.h>

#include <string>

#include "base/descriptor.h"
#include "jobs/request.h"

namespace jebena {

class JobLog {
 public:
  // Replaces any older log, and creates its folder.
  explicit JobLog(const Job& job);

  int descriptor() const { return file_.number(); }
  // Writes "# text".
  void Note(const std::string& text);
  void Finish(int status, double seconds, int threads, const rusage& usage);

 private:
  std::string path_;
  FileDescriptor file_;
};

// The last whole lines of a log, which may be growing; none if it cannot be read.
std::vector<std::string> LastLines(const std::string& log, int most_bytes = 4096);

// The few lines of a failed job's log that say why: its errors or, without any, its last words.
std::string ExplainFailure(const std::string& log);

}  // namespace jebena

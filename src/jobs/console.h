// What a runner tells the user while its jobs run, here or on a cluster.
#pragma once

#include <optional>
#include <set>

#include "base/progress.h"
#include "jobs/request.h"

namespace jebena {

// Writes to standard error, in place of any bar.
void Tell(const std::string& text);
// The same for one line, after the program's name.
void Notice(std::string_view text);
// Says that jobs which asked for a GPU get none; once for a folder of logs, as a training asks in every
// iteration.
void NoticeNoGpu(const JobRequest& request, std::string_view place);

// "12 of 48 minibatches; 35s left", as base/progress.h logs it.
struct LoggedProgress {
  static std::optional<LoggedProgress> Parse(const std::string& line);

  std::string text;
  double fraction;  // 0 where the total is not known.
};

// Jobs are known by their index in the request.
class JobBoard {
 public:
  JobBoard(const JobRequest& request, double seconds_between_lines)
      : request_(request), seconds_between_lines_(seconds_between_lines) {}

  void Started(int index) { running_.insert(index); }
  void Interrupted(int index) { running_.erase(index); }
  // Shows the error of a job that failed.
  void Ended(int index, int status);
  // Redraws the bar, or writes a plain line, if it is time.
  void Refresh();
  // Throws if any job failed.
  void Close() const;

 private:
  std::string Describe(bool with_bar);

  const JobRequest& request_;
  double seconds_between_lines_;
  std::set<int> running_;
  int ended_ = 0, failures_ = 0;
  Stopwatch clock_, since_shown_;
  double fraction_ = 0, expected_end_ = 0;
};

}  // namespace jebena

#include "jobs/console.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status_line.h"
#include "base/text.h"
#include "jobs/job_log.h"

namespace jebena {
namespace {

std::optional<LoggedProgress> LatestProgress(const std::string& log) {
  // A decoder logs each utterance between two lines of progress.
  constexpr int kBytesRead = 1 << 17;
  std::optional<LoggedProgress> latest;
  for (const std::string& line : LastLines(log, kBytesRead)) {
    if (auto progress = LoggedProgress::Parse(line)) latest = std::move(progress);
  }
  return latest;
}

}  // namespace

// Unlike fmt::print, this does not throw when the terminal has gone.
void Tell(const std::string& text) {
  EraseStatus();
  std::fputs(text.c_str(), stderr);
}

void Notice(std::string_view text) { Tell(fmt::format("{}: {}\n", ProgramName(), text)); }

void NoticeNoGpu(const JobRequest& request, std::string_view place) {
  const std::string log = request.At(0).log, folder = log.substr(0, log.rfind('/') + 1);
  MakeFolder(folder);
  const FileDescriptor mark(
      open((folder + ".no-gpu").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (mark.is_open()) Notice(fmt::format("{} has no GPU: a job that asks for one runs on the CPU", place));
}

std::optional<LoggedProgress> LoggedProgress::Parse(const std::string& line) {
  const size_t prefix_end = line.find(") ");
  if (!line.starts_with("LOG (") || prefix_end == std::string::npos) return std::nullopt;
  const std::string text = line.substr(prefix_end + 2);
  const std::vector<std::string> words = SplitWords(text);
  const auto done = words.size() < 4 ? std::nullopt : TryParse<int64_t>(words[0]);
  if (!done) return std::nullopt;
  if (words[words.size() - 2] == "in") return LoggedProgress{text, 0};
  const int64_t total = TryParse<int64_t>(words[2]).value_or(0);
  if (words[1] != "of" || words.back() != "left" || total <= 0) return std::nullopt;
  return LoggedProgress{text, std::clamp(static_cast<double>(*done) / static_cast<double>(total), 0.0, 1.0)};
}

void JobBoard::Ended(int index, int status) {
  // The jobs of an array tend to fail alike.
  constexpr int kMostShown = 3;
  running_.erase(index);
  ++ended_;
  if (status == 0 || ++failures_ > kMostShown) return;
  const Job job = request_.At(index);
  Tell(fmt::format("{} failed with status {}; from {}:\n{}", job.name.empty() ? "A job" : job.name, status,
                   job.log, ExplainFailure(job.log)));
}

void JobBoard::Refresh() {
  constexpr double kSecondsBeforeBar = 2, kSecondsBetweenBars = 0.5;
  const bool draws = CanShowStatus();
  if (since_shown_.Seconds() < (draws ? kSecondsBetweenBars : seconds_between_lines_)) return;
  since_shown_ = Stopwatch();
  if (!draws) {
    Notice(Describe(false));
  } else if (clock_.Seconds() >= kSecondsBeforeBar) {
    ShowStatus(Describe(true));
  }
}

std::string JobBoard::Describe(bool with_bar) {
  // A sample of the logs stands for the rest: on a cluster there may be thousands, on a slow file system.
  constexpr int kMostRead = 8;
  double under_way = 0;
  int read = 0;
  std::string latest;
  for (const int index : running_) {
    if (read == kMostRead) break;
    ++read;
    if (const auto progress = LatestProgress(request_.At(index).log)) {
      under_way += progress->fraction;
      if (latest.empty()) latest = progress->text;
    }
  }
  const double elapsed = clock_.Seconds();
  const double fraction =
      (ended_ + under_way * static_cast<double>(running_.size()) / std::max(read, 1)) / request_.size();
  // Between two pieces of news the estimate counts down.
  if (fraction != fraction_) expected_end_ = fraction > 0 ? elapsed / fraction : 0;
  fraction_ = fraction;

  std::string text =
      with_bar ? request_.log.substr(request_.log.rfind('/') + 1) + " " + Bar(fraction) : request_.log + ":";
  if (request_.size() == 1 && !latest.empty()) return text + " " + latest;
  text += fmt::format(" {} of {} jobs done", ended_, request_.size());
  text += expected_end_ > elapsed ? fmt::format("; {} left", FormatDuration(expected_end_ - elapsed))
                                  : fmt::format(" in {}", FormatDuration(elapsed));
  if (running_.empty()) text += "; waiting";
  return latest.empty() ? text : fmt::format("{} ({})", text, latest);
}

void JobBoard::Close() const {
  EraseStatus();
  if (failures_ == 0) return;
  if (request_.size() == 1) Fail("the job failed");
  Fail("{} of {} jobs failed; their logs are {}", failures_, request_.size(), request_.log);
}

}  // namespace jebena

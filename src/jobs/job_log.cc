#include "jobs/job_log.h"

#include <fcntl.h>

#include <cmath>
#include <ctime>
#include <deque>
#include <fstream>

#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

std::string DateNow() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char text[64];
  return {text, std::strftime(text, sizeof text, "%a %b %e %H:%M:%S %Z %Y", localtime_r(&now, &local))};
}

double InSeconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

bool BeginsMessage(const std::string& line) {
  return line.starts_with("LOG") || line.starts_with("VLOG") || line.starts_with("WARNING") ||
         line.starts_with("ERROR");
}

}  // namespace

JobLog::JobLog(const Job& job) : path_(job.log) {
  MakeFolder(path_.substr(0, path_.rfind('/') + 1));
  file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666));
  if (!file_.is_open()) FailWithErrno("cannot create the log {}", path_);
  Note(job.command);
  Note("Started at " + DateNow());
  Note("");
}

void JobLog::Note(const std::string& text) {
  const std::string line = (text.empty() ? "#" : "# " + text) + "\n";
  WriteBuffer buffer(file_.number(), path_);
  buffer.sputn(line.data(), static_cast<std::streamsize>(line.size()));
  buffer.pubsync();
}

void JobLog::Finish(int status, double seconds, int threads, const rusage& usage) {
  const int64_t whole = std::llround(seconds);
  Note(fmt::format("Resources: cpu={:.2f}s peak-memory={}M",
                   InSeconds(usage.ru_utime) + InSeconds(usage.ru_stime), (usage.ru_maxrss + 1023) / 1024));
  Note(fmt::format("Accounting: time={} threads={}", whole, threads));
  Note(fmt::format("Ended (code {}) at {}, elapsed time {} seconds", status, DateNow(), whole));
}

std::vector<std::string> LastLines(const std::string& log, int most_bytes) {
  std::ifstream in(log, std::ios::ate);
  const std::streamoff start = std::max<std::streamoff>(in.tellg() - std::streamoff{most_bytes}, 0);
  in.seekg(start);
  std::string line;
  if (start > 0) std::getline(in, line);
  std::vector<std::string> lines;
  while (std::getline(in, line) && !in.eof()) lines.push_back(line);
  return lines;
}

std::string ExplainFailure(const std::string& log) {
  constexpr size_t kMostLines = 6, kMostDetails = 12;
  std::deque<std::string> errors, last_words;
  std::string verdict;
  size_t details_left = 0;
  std::ifstream in(log);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("# Failed: ")) verdict = line.substr(2);
    if (line.empty() || line.starts_with('#')) continue;
    // The first errors are the causes of the later ones.
    if (line.starts_with("ERROR") && errors.size() < kMostLines) {
      errors.push_back(line);
      details_left = kMostDetails;
    } else if (details_left > 0 && !BeginsMessage(line)) {
      // An error may go on for some lines.
      errors.back() += "\n  " + line;
      --details_left;
    } else {
      details_left = 0;
    }
    last_words.push_back(line);
    if (last_words.size() > kMostLines) last_words.pop_front();
  }
  std::string text;
  for (const std::string& line : errors.empty() ? last_words : errors) text += "  " + line + "\n";
  return errors.empty() && !verdict.empty() ? text + "  " + verdict + "\n" : text;
}

}  // namespace jebena

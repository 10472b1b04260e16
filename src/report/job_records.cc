#include "report/job_records.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "report/log_text.h"

namespace jebena {
namespace {

// Has a star for each quotation, and for each word that is a number, a key or a path.
std::vector<std::string> PatternOf(const std::string& program, std::string_view message) {
  std::vector<std::string> pattern = {program};
  bool quoting = false;
  for (const std::string& word : SplitWords(message)) {
    const bool opens = !quoting && word.starts_with('\'');
    if (!quoting) pattern.push_back(opens || word.find_first_of("0123456789/_") != word.npos ? "*" : word);
    quoting = (quoting || opens) && word.find('\'', opens ? 1 : 0) == std::string::npos;
  }
  return pattern;
}

// A key may look like any word, so one word of a whole sentence may differ.
bool AreOfAKind(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  constexpr size_t kShortestSentence = 5;
  if (a.size() != b.size() || a[0] != b[0] || a.size() < kShortestSentence) return false;
  int differences = 0;
  for (size_t i = 0; i < a.size(); ++i) differences += a[i] != b[i];
  return differences <= 1;
}

double AmountFollowing(std::string_view lead, const std::string& line) {
  constexpr double kBeyondAnyJob = 1e12;
  const double amount = NumberFollowing(lead, line);
  return amount >= 0 && amount < kBeyondAnyJob ? amount : 0;
}

void TakeNote(const std::string& line, JobRecord& job) {
  if (line.starts_with("# Resources: ")) {
    job.cpu_seconds = AmountFollowing("cpu=", line);
    job.peak_memory = std::llround(AmountFollowing("peak-memory=", line)) << 20;
  } else if (line.starts_with("# Ended (code ")) {
    job.status = static_cast<int>(std::min(AmountFollowing("(code ", line), 255.0));
    job.seconds = AmountFollowing("elapsed time ", line);
    const bool was_told_to_stop = job.status == 128 + SIGTERM || job.status == 128 + SIGINT;
    job.state = job.status == 0    ? JobRecord::kDone
                : was_told_to_stop ? JobRecord::kInterrupted
                                   : JobRecord::kFailed;
  }
}

}  // namespace

void JobRecords::Add(const std::string& log) {
  std::ifstream in(log);
  std::string line;
  if (!std::getline(in, line) || !line.starts_with("# ")) return;
  JobRecord& job = jobs.emplace_back(JobRecord{log});
  while (std::getline(in, line)) {
    if (line.starts_with('#')) TakeNote(line, job);
    if (line.starts_with("LOG (")) job.last_message = MessageOf(line);
    if (!line.starts_with("WARNING (")) continue;
    const size_t name = line.find('(') + 1;
    const std::string program = line.substr(name, line.find_first_of("[:)", name) - name);
    const std::string message(MessageOf(line));
    ++warnings.try_emplace(PatternOf(program, message), WarningKind{program, message, log})
          .first->second.count;
  }
}

std::vector<const JobRecord*> JobRecords::InState(JobRecord::State state) const {
  std::vector<const JobRecord*> found;
  for (const JobRecord& job : jobs) {
    if (job.state == state) found.push_back(&job);
  }
  return found;
}

std::vector<WarningKind> JobRecords::Warnings() const {
  std::vector<WarningKind> kinds;
  std::vector<const std::vector<std::string>*> patterns;
  for (const auto& [pattern, kind] : warnings) {
    size_t i = 0;
    while (i < kinds.size() && !AreOfAKind(*patterns[i], pattern)) ++i;
    if (i < kinds.size()) {
      kinds[i].count += kind.count;
    } else {
      kinds.push_back(kind);
      patterns.push_back(&pattern);
    }
  }
  std::ranges::stable_sort(kinds, std::greater(), &WarningKind::count);
  return kinds;
}

std::string JobFamily(const std::string& log) {
  const std::filesystem::path path(log), folder = path.parent_path();
  const std::string name = path.filename();
  const std::string owner = folder.filename() == "log" ? folder.parent_path() : folder;
  return (owner.empty() ? "" : owner + ": ") + name.substr(0, name.find('.'));
}

}  // namespace jebena

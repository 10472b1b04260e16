#include "report/run_record.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "report/log_text.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// Entries may come and go while a run is being read.
std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone))
    entries.push_back(entry->path());
  std::ranges::sort(entries);
  return entries;
}

// A run waits a moment for its lock, so that this look cannot turn one away.
bool IsLocked(const std::string& file) {
  const FileDescriptor lock(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return lock.is_open() && flock(lock.number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// The files that this machine's job runners, and their jobs, are writing errors to.
std::set<fs::path> LogsInUse() {
  std::set<fs::path> logs;
  std::error_code not_ours;
  for (const fs::path& process : EntriesOf("/proc"))
    logs.insert(fs::read_symlink(process / "fd/2", not_ours));
  return logs;
}

class RunReader {
 public:
  explicit RunReader(RunRecord& run) : run_(run) {}

  void NoteLock(const std::string& file) {
    if (IsLocked(file)) running_since_ = std::min(running_since_, ChangedAt(file));
  }

  void Walk(const fs::path& folder) {
    std::error_code gone;
    if (!seen_.insert(fs::canonical(folder, gone)).second) return;
    NoteLock(folder / ".lock");
    if (auto training = TrainingRecord::Read(folder)) run_.trainings.push_back(std::move(*training));
    if (auto decoding = DecodingRecord::Read(folder)) run_.decodings.push_back(std::move(*decoding));
    if (FileExists(folder / "diagnosis")) run_.diagnoses.emplace_back(Trim(ReadFile(folder / "diagnosis")));
    if (FileExists(folder / "num_aligned")) {
      const auto [aligned, all] = SplitFirstWord(ReadFile(folder / "num_aligned"));
      if (TryParse<int64_t>(aligned) && TryParse<int64_t>(all) > 0)
        run_.alignments.push_back({folder, Parse<int64_t>(aligned), Parse<int64_t>(all)});
    }
    for (const fs::path& entry : EntriesOf(folder)) {
      const std::string name = entry.filename();
      if (name.ends_with(".log")) {
        run_.jobs.Add(entry);
      } else if (!name.starts_with('.') && !name.starts_with("split") && name != "replaced" &&
                 name != "feature_cache" && name != "q" && fs::is_directory(entry, gone)) {
        Walk(entry);
      }
    }
  }

  // A job on another machine is taken to run if its log has changed under a lock that is still held.
  void FindRunningJobs() {
    const std::set<fs::path> in_use = LogsInUse();
    run_.is_running = std::isfinite(running_since_);
    for (JobRecord& job : run_.jobs.jobs) {
      if (job.state != JobRecord::kUnfinished) continue;
      std::error_code gone;
      const bool runs =
          ChangedAt(job.log) >= running_since_ || in_use.contains(fs::weakly_canonical(job.log, gone));
      job.state = runs ? JobRecord::kRunning : JobRecord::kInterrupted;
      run_.is_running |= runs;
    }
  }

 private:
  RunRecord& run_;
  double running_since_ = INFINITY;
  std::set<fs::path> seen_;
};

}  // namespace

RunRecord RunRecord::Read(const std::string& folder) {
  if (!fs::is_directory(folder))
    Fail("{} is not a folder; name a recipe's work folder, or one in its exp/", folder);
  fs::path whole = (fs::absolute(folder) / "").lexically_normal().parent_path(), work = whole;
  while (!FileExists(work / "exp/.stages") && work.has_relative_path()) work = work.parent_path();
  RunRecord run{whole, FileExists(work / "exp/.stages") ? work : whole};
  run.journal = Journal::Read(run.work + "/exp/.stages/journal");

  RunReader reader(run);
  reader.NoteLock(run.work + "/exp/.stages/lock");
  // Beside these two there may be a whole corpus.
  if (fs::is_directory(whole / "exp")) {
    for (const char* part : {"data", "exp"}) reader.Walk(whole / part);
  } else {
    reader.Walk(whole);
  }
  reader.FindRunningJobs();
  if (run.jobs.jobs.empty() && run.decodings.empty() && !FileExists(whole / "exp/.stages") &&
      !FileExists(whole / ".stages"))
    Fail("there are no logs of jobs under {}; name a recipe's work folder, or one in its exp/", folder);

  std::ranges::stable_sort(run.trainings, {}, [](const auto& one) { return ChangedAt(one.folder + "/log"); });
  std::ranges::stable_sort(run.decodings, {},
                           [](const auto& one) { return ChangedAt(one.folder + "/scoring_kaldi/best_wer"); });
  std::ranges::stable_sort(run.alignments, {},
                           [](const auto& one) { return ChangedAt(one.folder + "/num_aligned"); });
  return run;
}

std::string RunRecord::Short(const std::string& path) const {
  if (path == work) return fs::path(path).filename();
  return path.starts_with(work + "/") ? path.substr(work.size() + 1) : path;
}

std::string RunRecord::State() const {
  if (journal.last_run_finished) return "The recipe has finished.";
  if (!journal.last_run_began_a_stage) return is_running ? "It is running." : "Nothing is running.";
  const Journal::Stage& stage = journal.stages.back();
  const std::string name = fmt::format("stage {} ({})", stage.number, stage.title);
  if (is_running && stage.finished) return fmt::format("The recipe is running, and has finished {}.", name);
  if (is_running) {
    return fmt::format("The recipe has been at {} for {}.", name,
                       FormatDuration(std::max(PresentTime() - stage.begun_at, 0.0)));
  }
  return fmt::format("The recipe stopped {} {}; the same command goes on.", stage.finished ? "after" : "in",
                     name);
}

}  // namespace jebena

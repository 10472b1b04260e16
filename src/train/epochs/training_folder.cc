#include "train/epochs/training_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "table/codec.h"
#include "train/checkpoint.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

constexpr CheckpointKind kOfRun = {"<JebenaEpochCheckpoint>", 1}, kOfRoundJob = {"<JebenaJobCheckpoint>", 1};
constexpr std::string_view kCheckpoint = ".checkpoint", kBest = ".best.mdl", kJob = ".job";

// The updates of the best model that a checkpoint names; nothing if it is damaged.
std::optional<int> BestOf(const std::string& checkpoint) {
  std::optional<int> updates;
  try {
    kOfRun.Peek(checkpoint, [&](Reader& in) { updates = RunState::Read(in).dev.best.updates; });
  } catch (const Error& error) {
    Warn("{}", error.what());
  }
  return updates;
}

void KeepAsOld(const std::string& file) {
  if (!FileExists(file)) return;
  std::string aside;
  for (int number = 1; FileExists(aside = fmt::format("{}.old-{}", file, number));) ++number;
  fs::rename(file, aside);
  Log("The earlier {} is now {}", file, aside);
}

}  // namespace

std::string TrainingFolder::File(int updates, std::string_view suffix) const {
  return fmt::format("{}/checkpoints/{}{}", path_, updates, suffix);
}

std::vector<std::pair<int, std::string>> TrainingFolder::List(std::string_view suffix) const {
  std::vector<std::pair<int, std::string>> files;
  if (!fs::is_directory(path_ + "/checkpoints")) return files;
  for (const auto& entry : fs::directory_iterator(path_ + "/checkpoints")) {
    const std::string name = entry.path().filename();
    const auto updates = TryParse<int>(name.substr(0, name.find('.')));
    if (updates && name.ends_with(suffix)) files.emplace_back(*updates, entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void TrainingFolder::Lock() {
  MakeFolder(path_ + "/checkpoints");
  const std::string file = path_ + "/checkpoints/.lock";
  lock_ = FileDescriptor(open(file.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  if (!lock_.is_open()) FailWithErrno("cannot create {}", file);
  // Some network file systems have no locks at all.
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Fail("another training, process {}, is using {}", Trim(ReadFile(file)), path_);
  }
  const std::string owner = std::to_string(getpid());
  if (ftruncate(lock_.number(), 0) != 0 || write(lock_.number(), owner.data(), owner.size()) < 0) {
    FailWithErrno("cannot write to {}", file);
  }
}

void TrainingFolder::CheckDisk(int64_t bytes) const {
  fs::path existing = fs::absolute(path_);
  while (!fs::exists(existing)) existing = existing.parent_path();
  int64_t room = FreeDisk(existing);
  for (const auto& entry : List("")) room += static_cast<int64_t>(fs::file_size(entry.second));
  if (room < bytes) {
    Fail("training needs up to {} of disk, but {} has room for {}; free some, or lower --max-to-keep",
         FormatBytes(bytes), path_, FormatBytes(room));
  }
}

std::string TrainingFolder::Resume(Restore<RunState> restore) const {
  for (auto files = List(kCheckpoint); !files.empty(); files.pop_back()) {
    std::string file = files.back().second;
    const bool whole = kOfRun.Read(file, [&](Reader& in) {
      RunState state = RunState::Read(in);
      restore(std::move(state), LetterModel::Read(in), in);
    });
    if (whole) return file;
    Warn("{} is damaged; {}", file,
         files.size() > 1 ? "trying the one before" : "starting from the beginning");
  }
  return "";
}

void TrainingFolder::GoOnFrom(const RunState& state) const {
  if (state.updates == 0) {
    for (const char* name : {"/best.mdl", "/last.mdl"}) KeepAsOld(path_ + name);
  }
  for (const auto& [updates, file] : List(kCheckpoint)) {
    if (updates > state.updates) fs::remove(file);
  }
  LinkBest(state);
}

void TrainingFolder::MoveFinalAside() const {
  if (!FileExists(FinalModel())) return;
  KeepAsOld(path_ + "/previous.mdl");
  fs::rename(FinalModel(), path_ + "/previous.mdl");
  Log("The final.mdl of the earlier training is now {}/previous.mdl", path_);
}

std::string TrainingFolder::Save(const RunState& state, UtteranceFeeder& trainer, bool with_optimizer) const {
  std::string file = File(state.updates, kCheckpoint);
  WriteObject(path_ + "/last.mdl", *trainer.Model());
  kOfRun.Write(file, [&](Writer& out) {
    state.Write(out);
    trainer.Model()->Write(out);
    if (with_optimizer) trainer.SaveOptimizer(out);
  });
  return file;
}

void TrainingFolder::LinkBest(const RunState& state) const {
  if (!state.dev.has_best()) return;
  const std::string best = File(state.dev.best.updates, kBest), aside = path_ + "/checkpoints/.best";
  if (!FileExists(best)) {
    Fail("{}, the best model so far, is missing; put it back, or train in another folder", best);
  }
  fs::remove(aside);
  std::error_code failure;
  fs::create_hard_link(best, aside, failure);
  if (failure) fs::copy_file(best, aside);
  fs::rename(aside, path_ + "/best.mdl");
  fs::remove(aside);  // Renaming leaves it if both were links to one file.
}

void TrainingFolder::SaveBest(const RunState& state, const LetterModel& model) const {
  WriteObject(File(state.dev.best.updates, kBest), model);
  LinkBest(state);
}

std::string TrainingFolder::SaveEpoch(const std::string& prefix, int epoch, const LetterModel& model) const {
  const fs::path file = fs::path(path_) / fmt::format("{}.{:03}", prefix, epoch);
  const std::string fresh = file.string() + ".new";
  MakeFolder(file.parent_path());
  WriteObject(fresh, model);
  // A run that was killed makes the same model again.
  if (FileExists(file) && ReadFile(file) != ReadFile(fresh)) KeepAsOld(file);
  fs::rename(fresh, file);
  return file;
}

LetterModel TrainingFolder::ReadBest(const RunState& state) const {
  return ReadLetterModel(File(state.dev.best.updates, kBest));
}

void TrainingFolder::Prune(const RunState& state, int checkpoints) const {
  std::set<int> needed = {state.dev.best.updates};
  for (auto files = List(kCheckpoint); !files.empty(); files.pop_back()) {
    const auto best = checkpoints > 0 ? BestOf(files.back().second) : std::nullopt;
    if (best) {
      needed.insert(*best);
      --checkpoints;
    } else {
      fs::remove(files.back().second);
    }
  }
  for (const auto& [updates, file] : List(kBest)) {
    if (!needed.contains(updates)) fs::remove(file);
  }
}

void TrainingFolder::PruneJobs(const RunState& state) const {
  for (const auto& [round, file] : List(kJob)) {
    if (round != state.last_round && round != state.updates) fs::remove(file);
  }
}

std::string TrainingFolder::JobFile(int round, int job) const {
  return File(round, fmt::format(".{}{}", job, kJob));
}

void TrainingFolder::SaveJob(int round, int job, const JobState& state, UtteranceFeeder& trainer) const {
  kOfRoundJob.Write(JobFile(round, job), [&](Writer& out) {
    out.Token("<Round>").Unsigned(state.round_digest);
    state.tally.Write(out);
    trainer.Model()->Write(out);
    trainer.SaveOptimizer(out);
  });
}

bool TrainingFolder::ReadJob(int round, int job, Restore<JobState> restore) const {
  const std::string file = JobFile(round, job);
  if (!FileExists(file)) return false;
  const bool whole = kOfRoundJob.Read(file, [&](Reader& in) {
    in.Expect("<Round>");
    const JobState state{in.Unsigned(), Tally::Read(in)};
    restore(state, LetterModel::Read(in), in);
  });
  if (!whole) Warn("{} is damaged", file);
  return whole;
}

}  // namespace jebena

#include "report/status.h"

#include "base/progress.h"
#include "base/status_line.h"
#include "jobs/job_log.h"
#include "report/findings.h"
#include "report/log_text.h"

namespace jebena {
namespace {

// Nothing if there are no items. `describe` gives an item's lines.
template <class Items, class Describe>
std::string Section(const std::string& title, const Items& items, size_t most, const Describe& describe) {
  if (items.empty()) return "";
  std::string text = "\n" + title + "\n";
  for (size_t i = 0; i < std::min(items.size(), most); ++i) text += describe(items[i]);
  return items.size() > most ? text + fmt::format("  and {} more\n", items.size() - most) : text;
}

std::string TrainingLines(const RunRecord& run, const TrainingRecord& training) {
  const double share = training.finished ? 1 : training.steps > 0 ? training.steps_done / training.steps : 0;
  std::string text = fmt::format("  {} {}: {}\n", Bar(std::isfinite(share) ? share : 0),
                                 run.Short(training.folder), FormatProgress(training));
  if (training.loss.points.empty()) return text;
  text += fmt::format("    loss {:.4g}", training.loss.points.back().value);
  for (const Curve& curve : training.held_out_losses) {
    if (!curve.points.empty()) text += fmt::format("; {} {:.4g}", curve.name, curve.points.back().value);
  }
  return text + "\n";
}

}  // namespace

std::string FormatProgress(const TrainingRecord& training) {
  if (training.finished)
    return fmt::format("finished after {} {}s", training.steps_done, training.step_name());
  if (!(training.steps > 0)) return "starting";
  return fmt::format("{} {} of {}{}", training.step_name(), training.steps_done, training.steps,
                     training.seconds_left > 0 ? ", " + FormatDuration(training.seconds_left) + " left" : "");
}

std::string FormatStatus(const RunRecord& run) {
  constexpr size_t kAll = SIZE_MAX, kMostJobs = 8, kMostWarnings = 12;
  const auto jobs = [&](const char* title, JobRecord::State state, const auto& describe) {
    const auto found = run.jobs.InState(state);
    return Section(fmt::format("{} ({})", title, found.size()), found, kMostJobs,
                   [&](const JobRecord* job) { return "  " + run.Short(job->log) + describe(*job); });
  };
  std::string text = run.folder + "\n" + run.State() + "\n";
  text += Section("Training", run.trainings, kAll, [&](const auto& one) { return TrainingLines(run, one); });
  text += jobs("Running jobs", JobRecord::kRunning, [](const JobRecord& job) {
    return fmt::format(", last written {} ago{}{}\n",
                       FormatDuration(std::max(PresentTime() - ChangedAt(job.log), 0.0)),
                       job.last_message.empty() ? "" : "\n    ", job.last_message);
  });
  text += jobs("Failed jobs", JobRecord::kFailed, [](const JobRecord& job) {
    return fmt::format(", with status {}\n{}", job.status, ExplainFailure(job.log));
  });
  text += jobs("Jobs that were cut short", JobRecord::kInterrupted, [](const JobRecord&) { return "\n"; });
  text += Section("Warnings, with one of each kind", run.jobs.Warnings(), kMostWarnings,
                  [&](const WarningKind& kind) {
                    return fmt::format("  {:>5} {}: {}\n        {}\n", kind.count, kind.program,
                                       kind.first_message, run.Short(kind.first_log));
                  });
  text += Section("Scores", run.decodings, kAll, [&](const DecodingRecord& decoding) {
    const std::string end = " " + run.Short(decoding.folder) + "\n";
    return (decoding.character_line.empty() ? "" : "  " + decoding.character_line + end) + "  " +
           decoding.word_line + end;
  });
  return text + Section("Findings", FindingsOf(run), kAll, [](const Finding& finding) {
           return fmt::format("  {}. {}\n", finding.headline, finding.explanation);
         });
}

}  // namespace jebena

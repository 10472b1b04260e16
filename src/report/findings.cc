#include "report/findings.h"

#include <algorithm>

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "jobs/job_log.h"
#include "report/log_text.h"

namespace jebena {
namespace {

using Points = std::vector<Curve::Point>;

Points FinitePoints(const Curve& curve) {
  Points points = curve.points;
  std::erase_if(points, [](const Curve::Point& point) { return !std::isfinite(point.value); });
  return points;
}

size_t WindowOf(const Points& points) {
  return std::min(points.size(), std::max<size_t>(3, points.size() / 10) | 1);
}

// Each value becomes the median of its neighbours, so that one bad batch decides nothing.
Points Smoothed(const Points& points) {
  const size_t width = WindowOf(points);
  Points smoothed = points;
  for (size_t i = 0; i < points.size(); ++i) {
    const auto first = points.begin() + std::min(i - std::min(i, width / 2), points.size() - width);
    Points window(first, first + width);
    std::ranges::nth_element(window, window.begin() + width / 2, {}, &Curve::Point::value);
    smoothed[i].value = window[width / 2].value;
  }
  return smoothed;
}

Curve::Point Lowest(const Points& points) { return std::ranges::min(points, {}, &Curve::Point::value); }

std::string RateOption(const TrainingRecord& training) {
  return training.is_chain ? "--trainer.optimization.initial-effective-lrate or --trainer.max-param-change"
                           : "the learning rate, or warm up, or clip the gradients (--trainer.max-grad-norm)";
}

std::optional<std::string> Divergence(const TrainingRecord& training) {
  constexpr double kShareOfGainLost = 0.25;
  const Points& all = training.loss.points;
  if (!all.empty() && !std::isfinite(all.back().value))
    return fmt::format("At {} {} the training loss is not a number.", training.step_name(), all.back().step);
  const Points loss = Smoothed(FinitePoints(training.loss));
  // More than guessing would cost in an utterance of an hour.
  constexpr double kAbsurd = 1e6;
  if (!loss.empty() && loss.back().value > kAbsurd)
    return fmt::format("The training loss is {:.3g}.", loss.back().value);
  if (loss.size() < 2) return std::nullopt;
  // The first value counts as it is: the very first steps may have ruined the model.
  const double first = std::isfinite(all[0].value) ? all[0].value : loss[0].value;
  const double lowest = std::min(Lowest(loss).value, first), rise = loss.back().value - lowest;
  if (rise <= std::abs(lowest) || rise <= kShareOfGainLost * (first - lowest)) return std::nullopt;
  return fmt::format("The training loss has risen from {:.3g} to {:.3g}.", lowest, loss.back().value);
}

// A small held-out set is noisy, so all of its latest losses must be well above its best stretch.
std::optional<std::string> Overfitting(const TrainingRecord& training, const Curve& held_out_curve) {
  constexpr double kLeastRise = 0.1;
  const Points raw = FinitePoints(held_out_curve), held_out = Smoothed(raw);
  const Points loss = Smoothed(FinitePoints(training.loss));
  if (held_out.empty() || loss.empty()) return std::nullopt;
  const Curve::Point best = Lowest(held_out);
  const double rise = Lowest({raw.end() - WindowOf(raw), raw.end()}).value - best.value;
  const auto then = std::ranges::lower_bound(loss, best.step, {}, &Curve::Point::step);
  if (rise <= kLeastRise * std::abs(best.value) || then == loss.end() || loss.back().value >= then->value)
    return std::nullopt;
  return fmt::format(
      "Since about {} {}, the loss on '{}' has risen from {:.3g} to {:.3g}, while the training loss fell "
      "from "
      "{:.3g} to {:.3g}: the network is learning its training data by heart.",
      training.step_name(), best.step, held_out_curve.name, best.value, held_out.back().value, then->value,
      loss.back().value);
}

void AddFailures(const RunRecord& run, std::vector<Finding>& findings) {
  const auto failed = run.jobs.InState(JobRecord::kFailed);
  if (failed.empty()) return;
  findings.push_back({failed.size() == 1 ? "A job failed" : fmt::format("{} jobs failed", failed.size()),
                      fmt::format("{} has the cause.", run.Short(failed[0]->log))});
  for (const TrainingRecord& training : run.trainings) {
    if (Divergence(training) || std::ranges::none_of(failed, [&](const JobRecord* job) {
          return job->log.starts_with(training.folder + "/log/train.") &&
                 ExplainFailure(job->log).find("not finite") != std::string::npos;
        }))
      continue;
    findings.push_back({run.Short(training.folder) + " diverges",
                        "Its loss stopped being a number. Unless the log blames the features, lower " +
                            RateOption(training) + "."});
  }
}

void AddDiagnoses(const RunRecord& run, std::vector<Finding>& findings) {
  for (const std::string& diagnosis : run.diagnoses) {
    const size_t colon = std::min(diagnosis.find(": "), diagnosis.size());
    std::string explanation = diagnosis.substr(std::min(colon + 2, diagnosis.size()));
    if (!explanation.empty())
      explanation[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(explanation[0])));
    findings.push_back({diagnosis.substr(0, colon), explanation});
  }
}

// The first models of a run are expected to be poor, so only its last counts.
void AddPoorScore(const RunRecord& run, std::vector<Finding>& findings) {
  constexpr double kMostUsable = 50;
  if (run.decodings.empty() || !run.journal.last_run_finished) return;
  const double rate = NumberFollowing(" ", run.decodings.back().word_line);
  if (!(rate > kMostUsable)) return;
  findings.push_back(
      {"More than half of the words are wrong",
       fmt::format("The WER of {} is {:.1f}. More recordings help most; so do a language model of "
                   "more text, and mending the transcripts that fit their audio worst.",
                   run.Short(run.decodings.back().folder), rate)});
}

void AddUnaligned(const RunRecord& run, std::vector<Finding>& findings) {
  constexpr int kMostPercent = 5;
  if (run.alignments.empty()) return;
  const auto& [folder, aligned, all] = run.alignments.back();
  if (100 * (all - aligned) <= kMostPercent * all) return;
  findings.push_back(
      {fmt::format("{}% of the training utterances did not align", 100 * (all - aligned) / all),
       fmt::format("These {} of {} are not learnt from, and their transcripts may be wrong. The logs "
                   "in {} name them.",
                   all - aligned, all, run.Short(folder))});
}

void AddOverlaps(const RunRecord& run, std::vector<Finding>& findings) {
  const std::string check = run.work + "/data/local/check.txt";
  if (!FileExists(check)) return;
  for (const std::string& line : Split(ReadFile(check), "\n")) {
    if (line.ends_with("flatters the score"))
      findings.push_back({"The scored data is also trained on", SplitFirstWord(line).second + "."});
  }
}

void AddEdges(const RunRecord& run, std::vector<Finding>& findings) {
  for (const bool low : {true, false}) {
    std::vector<std::string> names;
    for (const DecodingRecord& decoding : run.decodings) {
      // These are of egs/custom's GMMs, which only align, and whose weights do not reach its model.
      if (decoding.folder.ends_with("/decode_tune")) continue;
      if (decoding.edge == (low ? DecodingRecord::kLowest : DecodingRecord::kHighest))
        names.push_back(fmt::format("{} ({})", run.Short(decoding.folder), *decoding.lm_weight));
    }
    if (names.empty()) continue;
    findings.push_back({"An LM weight is at the edge of its range",
                        fmt::format("The {} that was tried did best in {}. A better one may lie beyond: run "
                                    "steps/score.sh with a {}.",
                                    low ? "lowest" : "highest", Join(names, ", "),
                                    low ? "lower --min-lmwt" : "higher --max-lmwt")});
  }
  for (const WarningKind& warning : run.jobs.Warnings()) {
    if (warning.program != "letter-tune" ||
        warning.first_message.find("end of its range") == std::string::npos)
      continue;
    findings.push_back({"The tuning chose a weight at the edge of its range",
                        fmt::format("{} in steps/letters/tune.sh ({}).", warning.first_message,
                                    run.Short(warning.first_log))});
  }
}

}  // namespace

std::vector<Finding> FindingsOf(const TrainingRecord& training, const std::string& name) {
  constexpr double kMostWaiting = 0.2, kLeastSecondsWaiting = 5;
  std::vector<Finding> findings;
  if (const auto how = Divergence(training))
    findings.push_back({name + " diverges", *how + " Lower " + RateOption(training) + "."});
  for (const Curve& held_out : training.held_out_losses) {
    const auto how = findings.empty() ? Overfitting(training, held_out) : std::nullopt;
    if (!how) continue;
    findings.push_back(
        {name + " overfits",
         *how + (training.is_chain
                     ? " More data helps most; so do fewer epochs, a smaller network, dropout and l2."
                     : " The final model is the best on held-out data, not the last. More data helps "
                       "most; so do augmentation, dropout and a smaller network.")});
  }
  if (training.seconds_waiting > std::max(kMostWaiting * training.seconds, kLeastSecondsWaiting)) {
    findings.push_back(
        {name + " waits for data",
         fmt::format(
             "It spent {:.0f}% of its time, {}, with nothing to train on. {}",
             100 * training.seconds_waiting / training.seconds, FormatDuration(training.seconds_waiting),
             training.is_chain ? "Keep the examples on a faster disk, or leave a core free for reading them."
                               : "Raise --trainer.loader-threads, or give a feature cache.")});
  }
  return findings;
}

std::vector<Finding> FindingsOf(const RunRecord& run) {
  std::vector<Finding> findings;
  AddDiagnoses(run, findings);
  AddFailures(run, findings);
  AddPoorScore(run, findings);
  AddUnaligned(run, findings);
  AddOverlaps(run, findings);
  for (const TrainingRecord& training : run.trainings) {
    for (Finding& finding : FindingsOf(training, run.Short(training.folder)))
      findings.push_back(std::move(finding));
  }
  AddEdges(run, findings);
  return findings;
}

}  // namespace jebena

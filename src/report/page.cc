#include "report/page.h"

#include <algorithm>

#include "base/memory.h"
#include "base/progress.h"
#include "jobs/job_log.h"
#include "report/findings.h"
#include "report/log_text.h"
#include "report/page_style.h"
#include "report/plot.h"
#include "report/status.h"

namespace jebena {
namespace {

double Percent(double part, double whole) {
  return whole > 0 ? std::clamp(100 * part / whole, 0.0, 100.0) : 0;
}

Html Gauge(double part, double whole) {
  return Html(R"(<td class="gauge"><svg><rect width="{:.1f}%" height="12"/></svg></td>)",
              Percent(part, whole));
}

Html FindingsPart(const RunRecord& run) {
  Html part;
  for (const Finding& finding : FindingsOf(run))
    part += Html(R"(<p class="finding"><b>{}.</b> {}</p>)", finding.headline, finding.explanation);
  Html figures;
  if (!run.decodings.empty()) {
    figures += Html("The WER of {} is <b>{:.1f}</b>. ", run.Short(run.decodings.back().folder),
                    NumberFollowing(" ", run.decodings.back().word_line));
  }
  if (!run.alignments.empty()) {
    const AlignmentRecord& last = run.alignments.back();
    figures += Html("{} of {} training utterances aligned. ", last.aligned, last.utterances);
  }
  if (!part.empty()) return figures.empty() ? part : part += Html("<p>{}</p>", figures);
  return Html(
      R"(<p class="well">{}No job failed{}.</p>)", figures,
      run.trainings.empty() ? "" : ", and no training shows overfitting, divergence or waiting for data");
}

Html TrainingPart(const RunRecord& run, const TrainingRecord& training) {
  std::vector<Curve> losses = {training.loss};
  losses.insert(losses.end(), training.held_out_losses.begin(), training.held_out_losses.end());
  losses.push_back(training.subset_loss);
  const std::string step = training.step_name();
  return Html(R"(<h2>Training of {} <small>{}</small></h2><div class="plots">{}{}{}</div>)",
              run.Short(training.folder), FormatProgress(training),
              Plot(training.is_chain ? "Minus the objective" : "Loss", step, losses, true),
              Plot("Wrong tokens, %", step, training.token_errors, true),
              Plot("Learning rate", step, {training.rate}, false));
}

Html WorstUtterances(const DecodingErrors& errors) {
  Html list;
  for (const DecodingErrors::Utterance& utterance : errors.worst) {
    Html pairs;
    for (const auto& [reference, hypothesis] : utterance.pairs) {
      pairs += Html(R"(<div{}><span dir="auto">{}</span><span dir="auto">{}</span></div>)",
                    reference == hypothesis ? Html() : Html(R"( class="wrong")"),
                    reference.empty() ? "–" : reference, hypothesis.empty() ? "–" : hypothesis);
    }
    list += Html(R"(<small>{}: {} wrong, of {} words</small><div class="pairs">{}</div>)", utterance.key,
                 utterance.errors.total(), utterance.errors.words, pairs);
  }
  return list.empty() ? Html("<p>No word is wrong.</p>") : list;
}

// The table of scores, and the utterances behind them.
std::pair<Html, Html> DecodingParts(const RunRecord& run) {
  constexpr int kWorstShown = 10;
  if (run.decodings.empty()) return {};
  double scale = 0;
  for (const DecodingRecord& decoding : run.decodings)
    scale = std::fmax(scale, 1.5 * NumberFollowing(" ", decoding.word_line));
  Html rows, details;
  for (const DecodingRecord& decoding : run.decodings) {
    const double rate = NumberFollowing(" ", decoding.word_line);
    Html interval("<td></td><td></td>"), worst;
    try {
      const DecodingErrors errors = DecodingErrors::Of(decoding, kWorstShown);
      const double low = std::max(errors.interval.low, 0.0), high = errors.interval.high;
      interval = Html(
          R"(<td class="number">{:.1f} to {:.1f}</td><td class="gauge"><svg><rect class="range" x="{:.1f}%" )"
          R"(width="{:.1f}%" height="12"/><rect x="{:.1f}%" width="2" height="12"/></svg></td>)",
          low, high, Percent(low, scale), Percent(high - low, scale), Percent(rate, scale));
      worst = WorstUtterances(errors);
    } catch (const Error& error) {
      worst = Html("<p>They cannot be shown, nor can the interval: {}.</p>", error.what());
    }
    const double characters = NumberFollowing(" ", decoding.character_line);
    rows +=
        Html(R"(<tr><td>{}</td><td class="number"><b>{:.2f}</b></td>{}<td class="faint">{}{}{}</td></tr>)",
             run.Short(decoding.folder), rate, interval,
             std::isnan(characters) ? "" : fmt::format("CER {:.2f}; ", characters),
             fmt::format("{} of {} words", NumberFollowing("[ ", decoding.word_line),
                         NumberFollowing("/ ", decoding.word_line)),
             decoding.lm_weight ? fmt::format("; LM weight {}{}", *decoding.lm_weight,
                                              decoding.tuned_elsewhere ? ", chosen on held-out data" : "")
                                : "");
    details += Html("<details{}><summary>{}</summary>{}</details>",
                    &decoding == &run.decodings.back() ? " open" : "", run.Short(decoding.folder), worst);
  }
  const bool tuned = std::ranges::any_of(
      run.decodings, [](const auto& one) { return one.lm_weight && !one.tuned_elsewhere; });
  return {
      Html(R"(<h2>Scores</h2><table><tr><th>Decoding</th><th class="number">WER</th>)"
           R"(<th class="number">95% interval</th><th></th><th></th></tr>{}</table>)"
           R"(<p class="faint">The intervals come from drawing the utterances anew (the bootstrap).{}</p>)",
           rows,
           tuned ? " Unless its row says otherwise, an LM weight is the best for the set that it scores."
                 : ""),
      Html("<h2>The worst utterances <small>the reference above, the recognised words below</small></h2>{}",
           details)};
}

Html StageTable(const Journal& journal) {
  double total = 0, longest = 0;
  for (const Journal::Stage& stage : journal.stages)
    total += stage.seconds, longest = std::max(longest, stage.seconds);
  Html rows;
  for (const Journal::Stage& stage : journal.stages) {
    rows += Html(R"(<tr><td>{}: {}{}</td><td class="number">{}</td>{}</tr>)", stage.number, stage.title,
                 stage.finished ? "" : " (unfinished)", FormatDuration(stage.seconds),
                 Gauge(stage.seconds, longest));
  }
  if (rows.empty()) return {};
  return Html(R"(<table><tr><th>Stage</th><th class="number">Time, of {}</th><th></th></tr>{}</table><br>)",
              FormatDuration(total), rows);
}

// The families that took most time, and those that took most memory.
Html JobTable(const RunRecord& run) {
  constexpr size_t kByTime = 10, kByMemory = 3;
  struct Family {
    std::string name;
    int jobs = 0;
    double cpu_seconds = 0, memory = 0;
  };
  std::map<std::string, Family> by_name;
  double total = 0;
  for (const JobRecord& job : run.jobs.jobs) {
    if (job.peak_memory == 0) continue;
    const std::string name = JobFamily(run.Short(job.log));
    Family& family = by_name[name];
    family = {name, family.jobs + 1, family.cpu_seconds + job.cpu_seconds,
              std::max(family.memory, static_cast<double>(job.peak_memory))};
    total += job.cpu_seconds;
  }
  if (by_name.empty()) return {};
  std::vector<Family> families;
  std::vector<double> memories;
  for (const auto& entry : by_name) families.push_back(entry.second), memories.push_back(entry.second.memory);
  std::ranges::stable_sort(families, std::greater(), &Family::cpu_seconds);
  std::ranges::sort(memories, std::greater());
  Html rows;
  for (size_t i = 0; i < families.size(); ++i) {
    const Family& family = families[i];
    if (i >= kByTime && family.memory <= memories[kByMemory]) continue;
    rows += Html(
        R"(<tr><td>{}</td><td class="number">{}</td><td class="number">{}</td>{}<td class="number">{}</td>{}</tr>)",
        family.name, family.jobs, FormatDuration(family.cpu_seconds),
        Gauge(family.cpu_seconds, families[0].cpu_seconds), FormatBytes(static_cast<int64_t>(family.memory)),
        Gauge(family.memory, memories[0]));
  }
  return Html(
      R"(<table><tr><th>The costliest jobs that have ended</th><th class="number">Jobs</th><th class="number">)"
      R"(CPU, of {}</th><th></th><th class="number">Peak</th><th>of the largest process</th></tr>{}</table>)",
      FormatDuration(total), rows);
}

Html TroublePart(const RunRecord& run) {
  constexpr size_t kMostShown = 20;
  Html part, failures, warnings;
  const auto failed = run.jobs.InState(JobRecord::kFailed);
  for (const JobRecord* job : std::span(failed).first(std::min(failed.size(), kMostShown)))
    failures += Html("<small>{}</small><pre>{}</pre>", run.Short(job->log), ExplainFailure(job->log));
  const std::vector<WarningKind> kinds = run.jobs.Warnings();
  for (const WarningKind& kind : std::span(kinds).first(std::min(kinds.size(), kMostShown))) {
    warnings += Html(R"(<tr><td class="number">{}</td><td>{}<br><small>{}, in {}</small></td></tr>)",
                     kind.count, kind.first_message, kind.program, run.Short(kind.first_log));
  }
  if (!failed.empty())
    part += Html("<h2>Failed jobs <small>{} in all</small></h2>{}", failed.size(), failures);
  if (kinds.empty()) return part;
  return part += Html("<h2>Warnings <small>one of each kind; {} in all</small></h2><table>{}</table>",
                      kinds.size(), warnings);
}

}  // namespace

std::string ReportPage(const RunRecord& run) {
  const auto [scores, worst] = DecodingParts(run);
  Html body(R"(<h1>{}</h1><p class="faint">{} {}</p>{}{})", run.Short(run.folder), run.folder + ".",
            run.State(), FindingsPart(run), scores);
  for (const TrainingRecord& training : run.trainings) body += TrainingPart(run, training);
  const Html costs("{}{}", StageTable(run.journal), JobTable(run));
  if (!costs.empty()) body += Html("<h2>Time and memory</h2>{}", costs);
  return Html(
             "<!DOCTYPE html>\n"
             R"(<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
             R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)"
             "<title>{}</title><style>{}</style></head>\n<body>{}{}{}</body></html>\n",
             run.Short(run.folder), Html(kPageStyle), body, worst, TroublePart(run))
      .markup();
}

}  // namespace jebena

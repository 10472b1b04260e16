#include "train/chain/score_log.h"

#include <optional>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr std::string_view kCountLead = "Trained on ", kShareLead = "On average, max-change left ";

std::optional<double> NumberAfter(std::string_view lead, const std::string& text) {
  const size_t place = text.rfind(lead);
  if (place == std::string::npos) return std::nullopt;
  return TryParse<double>(SplitFirstWord(std::string_view(text).substr(place + lead.size())).first);
}

// Calls use(output's name, objective as text, the same without the l2 term).
template <class Use>
void ForOutputs(const Score& score, const std::string& output, bool with_xent, const Use& use) {
  const double main = score.log_probability / score.frames, l2 = score.l2_term / score.frames;
  use(output, l2 == 0 ? fmt::format("{:g}", main) : fmt::format("{:g} + {:g} = {:g}", main, l2, main + l2),
      main);
  const double xent = score.cross_entropy / score.frames;
  if (with_xent) use(output + "-xent", fmt::format("{:g}", xent), xent);
}

}  // namespace

void LogIntervalScore(const Score& score, const std::string& output, bool with_xent, int first_minibatch,
                      int last_minibatch) {
  ForOutputs(score, output, with_xent, [&](const std::string& name, const std::string& text, double) {
    Log("Average objective function for '{}' for minibatches {}-{} is {} over {:g} frames.", name,
        first_minibatch, last_minibatch, text, score.frames);
  });
}

void LogTrainingScore(const Score& score, const std::string& output, bool with_xent) {
  ForOutputs(score, output, with_xent, [&](const std::string& name, const std::string& text, double value) {
    Log("Overall average objective function for '{}' is {} over {:g} frames.", name, text, score.frames);
    Log("[this line is to be parsed by a script:] log-prob-per-frame={:g}", value);
  });
}

void LogDiagnosticScore(const Score& score, bool with_xent) {
  // Kaldi's accuracy.report takes only those lines that name this place in its source.
  constexpr std::string_view kReportMark = "(for:PrintTotalStats():nnet-diagnostics.cc:0)";
  ForOutputs(score, "output", with_xent, [&](const std::string& name, const std::string& text, double) {
    Log("{} Overall log-probability for '{}' is {} per frame, over {:g} frames.", kReportMark, name, text,
        score.frames);
  });
}

void LogExampleCount(int trained, int skipped) {
  Log("{}{} examples; {} were skipped", kCountLead, trained, skipped);
}

void LogShareKept(double share) { Log("{}{:.3g} of the length of the updates", kShareLead, share); }

JobReport JobReport::Read(const std::string& log_file) {
  const std::string text = ReadFile(log_file);
  auto objective = NumberAfter("Overall average objective function for 'output' is ", text);
  if (!objective) objective = NumberAfter("Overall log-probability for 'output' is ", text);
  if (!objective) Fail("{} does not report an objective; the job did not finish", log_file);
  return {*objective, static_cast<int>(NumberAfter(kCountLead, text).value_or(0)),
          NumberAfter(kShareLead, text).value_or(1)};
}

std::vector<int> AcceptedJobs(const std::vector<double>& objectives, double tolerance) {
  const auto best = std::ranges::max_element(objectives);
  if (tolerance == 0) return {static_cast<int>(best - objectives.begin()) + 1};
  std::vector<int> jobs;
  for (int i = 0; i < std::ssize(objectives); ++i) {
    if (*best - objectives[i] <= tolerance) jobs.push_back(i + 1);
  }
  return jobs;
}

}  // namespace jebena

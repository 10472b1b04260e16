#include "report/training_record.h"

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "report/log_text.h"

namespace jebena {
namespace {

// Takes in a chain job's waiting, and gives its loss if it came to its end.
std::optional<double> ReadChainLog(const std::string& log, TrainingRecord& record) {
  std::optional<double> loss;
  std::ifstream in(log);
  for (std::string line; std::getline(in, line);) {
    for (const char* lead : {"Overall average objective function for 'output' is ",
                             "Overall log-probability for 'output' is "}) {
      if (line.find(lead) != std::string::npos) loss = -NumberFollowing(lead, line);
    }
    const double waiting = NumberFollowing("Waited for examples for ", line);
    if (std::isnan(waiting)) continue;
    record.seconds_waiting += waiting;
    record.seconds += NumberFollowing(" of ", line);
  }
  return loss;
}

double MedianOf(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// A line of the schedule has the iteration, its rate, five more fields, and one for each job.
void ReadChainTraining(TrainingRecord& record) {
  constexpr size_t kRate = 1, kFirstJob = 7, kRecentIterations = 9;
  const auto log = [&](const std::string& name) { return record.folder + "/log/" + name + ".log"; };
  Curve& held_out = record.held_out_losses.emplace_back(Curve{"held out"});
  std::vector<double> seconds_per_job;
  double jobs_left = 0, last_end = 0;
  const double reached = NumberFollowing("", ReadFile(record.folder + "/progress"));
  std::ifstream schedule(record.folder + "/schedule");
  for (std::string line; std::getline(schedule, line);) {
    const std::vector<std::string> fields = SplitWords(line);
    if (fields.size() <= kFirstJob) continue;
    const int iteration = static_cast<int>(record.steps++),
              jobs = static_cast<int>(fields.size() - kFirstJob);
    // Later logs are those of an earlier training in this folder.
    if (!(iteration < reached)) {
      jobs_left += jobs;
      continue;
    }
    record.steps_done = iteration + 1;
    record.rate.Add(record.steps_done, NumberFollowing("", fields[kRate]));
    double sum = 0, count = 0;
    for (int job = 1; job <= jobs; ++job) {
      const auto loss = ReadChainLog(log(fmt::format("train.{}.{}", iteration, job)), record);
      if (loss) sum += *loss, ++count;
    }
    if (count > 0) record.loss.Add(record.steps_done, sum / count);
    const double end = ChangedAt(log(fmt::format("average.{}", iteration)));
    if (last_end > 0 && end > last_end) seconds_per_job.push_back((end - last_end) / jobs);
    last_end = end;
  }
  for (int model = 1; model <= record.steps_done; ++model) {
    const std::string name = model == record.steps && record.finished ? "final" : std::to_string(model);
    if (const auto loss = ReadChainLog(log("compute_prob_train." + name), record))
      record.subset_loss.Add(model, *loss);
    if (const auto loss = ReadChainLog(log("compute_prob_valid." + name), record)) held_out.Add(model, *loss);
  }
  // The median, since the run may have been stopped between two iterations.
  const auto recent = seconds_per_job.end() - std::min(seconds_per_job.size(), kRecentIterations);
  record.seconds_left = jobs_left * MedianOf({recent, seconds_per_job.end()});
}

Curve& CurveNamed(std::vector<Curve>& curves, const std::string& name) {
  const auto curve = std::ranges::find(curves, name, &Curve::name);
  return curve != curves.end() ? *curve : curves.emplace_back(Curve{name});
}

// "Validation after 108 updates: dev loss 10.7, TER 84.6; other loss ..."
void ReadValidation(const std::string& line, TrainingRecord& record) {
  const double step = NumberFollowing("after ", line);
  for (const std::string& part : Split(line.substr(line.find(':') + 1), ";")) {
    const size_t end = part.rfind(" loss ");
    if (end == std::string::npos) continue;
    const std::string name(Trim(part.substr(0, end)));
    CurveNamed(record.held_out_losses, name).Add(step, NumberFollowing(" loss ", part.substr(end)));
    CurveNamed(record.token_errors, name).Add(step, NumberFollowing(", TER ", part.substr(end)));
  }
}

// The fields are those of ReportLine.
void ReadReportLine(const std::string& line, TrainingRecord& record) {
  const size_t updates = line.rfind("| updates: "), left = line.rfind("| left: ");
  if (updates == std::string::npos || left == std::string::npos) return;
  const double step = NumberFollowing(": ", line.substr(updates)), batches = step - record.steps_done;
  record.steps_done = step;
  record.steps = NumberFollowing("/", line.substr(updates));
  record.seconds_left = 0;
  for (const std::string& part : Split(line.substr(line.find(':', left) + 2), ":"))
    record.seconds_left = 60 * record.seconds_left + NumberFollowing("", part);
  record.loss.Add(step, NumberFollowing("| loss: ", line));
  record.rate.Add(step, NumberFollowing("| lr: ", line));
  CurveNamed(record.token_errors, "training").Add(step, NumberFollowing("| train-TER: ", line));
  if (!(batches > 0)) return;
  record.seconds += batches * NumberFollowing("bch(ms): ", line) / 1000;
  record.seconds_waiting += batches * NumberFollowing("smp(ms): ", line) / 1000;
}

void ReadEpochTraining(TrainingRecord& record) {
  record.token_errors = {{"training"}};
  std::ifstream in(record.folder + "/log/history.log");
  for (std::string line; std::getline(in, line) && !in.eof();) {
    if (line.starts_with("Validation after ")) ReadValidation(line, record);
    if (line.starts_with("epoch: ")) ReadReportLine(line, record);
  }
}

}  // namespace

void Curve::Add(double step, double value) {
  if (!std::isfinite(step)) return;
  while (!points.empty() && points.back().step >= step) points.pop_back();
  points.push_back({step, value});
}

std::optional<TrainingRecord> TrainingRecord::Read(const std::string& folder) {
  TrainingRecord record{folder, FileExists(folder + "/schedule") && FileExists(folder + "/progress")};
  if (!record.is_chain && !FileExists(folder + "/log/history.log")) return std::nullopt;
  record.finished = FileExists(folder + "/final.mdl") && !FileExists(folder + "/unfinished");
  record.is_chain ? ReadChainTraining(record) : ReadEpochTraining(record);
  return record;
}

}  // namespace jebena

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "train/chain/score_log.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Reads the logs of an iteration's jobs. Prints the numbers of the jobs whose models are worth "
      "averaging,\n"
      "after the mean of their objectives and the number of examples that all jobs trained on.\n"
      "Usage: nnet3-select-jobs [options] <log-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double tolerance = 1, least_share = 0;
    options.Add("tolerance", &tolerance, "How far below the best an objective may be; 0 keeps one job");
    options.Add("least-update-share", &least_share,
                "Fail if max-change left less of every job's updates than this");
    const auto logs = options.Parse(1, Options::kUnlimited);
    if (tolerance < 0) Fail("--tolerance must not be negative");

    std::vector<double> objectives;
    int64_t examples = 0;
    double share = 0;
    for (const std::string& log : logs) {
      const JobReport report = JobReport::Read(log);
      objectives.push_back(report.objective);
      examples += report.examples;
      share = std::max(share, report.share_kept);
    }
    if (share < least_share) {
      Fail(
          "max-change cut the updates to {:.1f}% of their length (see {}); lower the learning rates "
          "{:.0f}-fold or more",
          100 * share, logs[0], 1 / share);
    }
    const std::vector<int> jobs = AcceptedJobs(objectives, tolerance);
    if (tolerance > 0 && jobs.size() < logs.size()) {
      Warn("Only {} of {} jobs came near the best; the learning rate may be too high", jobs.size(),
           logs.size());
    }
    double mean = 0;
    for (const int job : jobs) mean += objectives[job - 1] / static_cast<double>(jobs.size());
    WriteFile("-", fmt::format("{:.4f} {} {}\n", mean, examples, Join(jobs, " ")));
  });
}

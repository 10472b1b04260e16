#include "base/program.h"
#include "jobs/local.h"

int main(int argc, char** argv) {
  using namespace jebena;
  static constexpr const char* kUsage =
      "Runs a command on this machine with its output in a log, once or for each number of a range.\n"
      "Usage: run.pl [options] [JOB=1:N] <log> <command>...\n"
      " e.g.: run.pl JOB=1:4 log/copy.JOB.log copy-feats scp:JOB.scp ark:- '|' gzip '>' JOB.gz\n"
      "\n"
      "Options:\n"
      "  --max-jobs-run N   The most jobs at a time (default: as many as fit)\n"
      "  --num-threads N    Threads of each job (default: its share of the free cores)\n"
      "  --time H:MM:SS     End a job that takes longer\n"
      "  --gpu N            GPUs of each job; on a machine with none, it runs on the CPU\n"
      "  --mem SIZE         Memory of each job, such as 4G\n"
      "  --config FILE      A cluster's settings; not used on this machine\n"
      "Jobs wait for GPUs, memory and cores that your other runners hold.";
  return RunProgram(argc, argv, kUsage, [](Options& options) {
    // Launchers have their own syntax: "--name value", before or after the range.
    const std::vector<std::string>& words = options.words();
    if (words.empty() || words[0] == "--help") {
      fmt::print(words.empty() ? stderr : stdout, "{}\n", kUsage);
      throw UsageShown{words.empty() ? 1 : 0};
    }
    SetProgramName("run.pl");
    RunLocally(JobRequest::Parse(words));
  });
}

#include "base/program.h"
#include "jobs/cluster.h"
#include "jobs/local.h"
#include "jobs/node.h"

int main(int argc, char** argv) {
  using namespace jebena;
  static constexpr const char* kUsage =
      "Runs a command with its output in a log, once or for each number of a range: on this machine "
      "(run.pl),\n"
      "through Slurm (slurm.pl) or through Grid Engine (queue.pl).\n"
      "Usage: run.pl [options] [JOB=1:N] <log> <command>...\n"
      " e.g.: run.pl JOB=1:4 log/copy.JOB.log copy-feats scp:JOB.scp ark:- '|' gzip '>' JOB.gz\n"
      "\n"
      "Options:\n"
      "  --max-jobs-run N   The most jobs at a time (default: as many as fit)\n"
      "  --num-threads N    Threads of each job (default: its share of the free cores)\n"
      "  --time H:MM:SS     End a job that takes longer\n"
      "  --gpu N            GPUs of each job; where there are none, it runs on the CPU\n"
      "  --mem SIZE         Memory of each job, such as 4G\n"
      "  --config FILE      A cluster's settings (default: conf/slurm.conf or conf/queue.conf, if it "
      "exists)\n"
      "On this machine, jobs wait for the GPUs, memory and cores that your other runners hold.";
  return RunProgram(argc, argv, kUsage, [](Options& options) {
    // Launchers have their own syntax: "--name value", before or after the range.
    std::vector<std::string> words = options.words();
    std::unique_ptr<Scheduler> scheduler;
    if (words.size() >= 2 && words[0] == "--scheduler") {
      scheduler = Scheduler::Named(words[1]);
      words.erase(words.begin(), words.begin() + 2);
    }
    SetProgramName(scheduler ? scheduler->dialect().launcher : "run.pl");
    if (words.empty() || words[0] == "--help") {
      fmt::print(words.empty() ? stderr : stdout, "{}\n", kUsage);
      throw UsageShown{words.empty() ? 1 : 0};
    }
    if (words[0] == "--node") {
      RunOnNode({words.begin() + 1, words.end()});
    } else if (scheduler) {
      RunOnCluster(JobRequest::Parse(words), *scheduler);
    } else {
      RunLocally(JobRequest::Parse(words));
    }
  });
}

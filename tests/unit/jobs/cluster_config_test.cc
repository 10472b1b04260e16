#include "jobs/cluster_config.h"

#include "support/support.h"

namespace jebena {
namespace {

std::string SubmitCommandFor(std::vector<std::string> words) {
  words.insert(words.end(), {"log", "true"});
  return ClusterConfig::FromText(
             "# A site's settings\n"
             "command qsub -v PATH  # why\n"
             "option mem=* -l a=$0,b=$0\n"
             "option num_threads=* -pe smp $0\n"
             "option num_threads=1\n"
             "default gpu=0\n"
             "option gpu=0 -q cpu\n"
             "option gpu=* -l gpu=$0\n"
             "option long_run=true -q long\n")
      .SubmitCommand(JobRequest::Parse(words));
}

TEST(ClusterConfig, TurnsOptionsIntoTheSchedulers) {
  EXPECT_EQ(SubmitCommandFor({"--num-threads=1", "--time=1:00:00"}), "qsub -v PATH -q cpu");
  EXPECT_EQ(SubmitCommandFor({"--gpu=2", "--mem=1.5G", "--num-threads=3"}),
            "qsub -v PATH -l gpu=2 -l a=1536M,b=1536M -pe smp 3");
  EXPECT_EQ(SubmitCommandFor({"--long-run", "true", "-l", "host=a*", "-V", "-pe", "mpi", "4"}),
            "qsub -v PATH -q cpu -q long -l 'host=a*' -V -pe mpi 4");
}

TEST(ClusterConfig, MistakesAreRefused) {
  EXPECT_REFUSED(SubmitCommandFor({"--gpus=1"}), "--gpus: there is no such option");
  EXPECT_REFUSED(SubmitCommandFor({"--long-run=maybe"}), "no 'option long_run=maybe'");
  const ScratchFolder folder;
  EXPECT_REFUSED(ClusterConfig::Read(folder.Put("a", "option gpu=0\n")), "no 'command' line");
  EXPECT_REFUSED(ClusterConfig::Read(folder.Put("b", "command qsub\noption gpu\n")), "line 2");
}

}  // namespace
}  // namespace jebena

#include "jobs/request.h"
#include "jobs/local.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(JobRequest, OptionsStandOnEitherSideOfTheRange) {
  const auto request = JobRequest::Parse(
      {"--mem", "1.5G", "--time=1:02:03", "N=3:5", "--gpu", "1", "log/N.log", "cp", "N.in", "N N"});
  EXPECT_EQ(request.memory_bytes, int64_t{3} << 29);
  EXPECT_EQ(request.seconds, 3723);
  EXPECT_EQ(request.gpus, 1);
  EXPECT_EQ(request.size(), 3);
  EXPECT_THAT(request.At(1), ::testing::FieldsAre("N=4", "log/4.log", "cp 4.in \"4 4\""));
}

TEST(JobRequest, OnlyWordsWithSpacesAreQuoted) {
  EXPECT_EQ(JobCommandLine({"a", "|", "b 'c'", "", "d \"e\"", ">", "f"}), "a | \"b 'c'\" \"\" 'd \"e\"' > f");
}

TEST(JobRequest, MistakesAreRefused) {
  EXPECT_REFUSED(JobRequest::Parse({"JOB=1:2", "log", "true"}), "share the log");
  EXPECT_REFUSED(JobRequest::Parse({"log"}), "a log file and a command");
  EXPECT_REFUSED(JobRequest::Parse({"--gpus", "1", "log", "true"}), "--gpus: there is no such option");
  EXPECT_REFUSED(JobRequest::Parse({"--mem", "4 GB", "log", "true"}), "such as 700M");
  EXPECT_REFUSED(JobRequest::Parse({"--time", "10", "log", "true"}), "H:MM:SS");
  for (const char* range : {"JOB=1:0", "JOB=0:2", "JOB=1:", "JOB=", "JOB=1:2:3"}) {
    EXPECT_REFUSED(JobRequest::Parse({range, "JOB.log", "true"}), "not a range");
  }
}

TEST(ShareCores, FillsTheCoresWithoutPassingThem) {
  using ::testing::FieldsAre;
  const auto share = [](std::vector<std::string> words) {
    words.insert(words.end(), {"JOB.log", "true"});
    return ShareCores(JobRequest::Parse(words), 8);
  };
  EXPECT_THAT(share({}), FieldsAre(1, 8));
  EXPECT_THAT(share({"JOB=1:3"}), FieldsAre(3, 2));
  EXPECT_THAT(share({"JOB=1:20"}), FieldsAre(8, 1));
  EXPECT_THAT(share({"JOB=1:20", "--num-threads=3"}), FieldsAre(2, 3));
  EXPECT_THAT(share({"JOB=1:20", "--max-jobs-run=2"}), FieldsAre(2, 4));
  EXPECT_THAT(share({"JOB=1:20", "--num-threads=9"}), FieldsAre(1, 9));
}

}  // namespace
}  // namespace jebena

#include "jobs/request.h"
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
  EXPECT_REFUSED(JobRequest::Parse({"--mem", "lots", "log", "true"}), "such as 700M");
  EXPECT_REFUSED(JobRequest::Parse({"--time", "10", "log", "true"}), "H:MM:SS");
  for (const char* range : {"JOB=1:0", "JOB=0:2", "JOB=1:", "JOB=", "JOB=1:2:3"}) {
    EXPECT_REFUSED(JobRequest::Parse({range, "JOB.log", "true"}), "not a range");
  }
}

TEST(JobRequest, TheLowestLimitOnJobsHolds) {
  EXPECT_EQ(JobRequest::Parse({"--max-jobs-run", "1", "--max-jobs-run", "8", "log", "true"}).most_at_once, 1);
}

}  // namespace
}  // namespace jebena

#include "train/schedule.h"

#include <set>

#include "support/support.h"
#include "train/score_log.h"

namespace jebena {
namespace {

const ScheduleOptions kLibriSpeech{.num_archives = 582,
                                   .num_epochs = 4,
                                   .num_jobs_initial = 3,
                                   .num_jobs_final = 16,
                                   .initial_effective_lrate = 0.001,
                                   .final_effective_lrate = 0.0001};

TEST(Schedule, ReproducesKaldisLibriSpeechRun) {
  const std::vector<Iteration> schedule = MakeSchedule(kLibriSpeech);
  ASSERT_EQ(schedule.size(), 735);
  EXPECT_EQ(schedule[1].ToString(), "1 0.00299703421811 1 2 0.333333333333 128 false 4:1 5:2 6:0");
  EXPECT_EQ(schedule[0].minibatch_size, "64");
  EXPECT_DOUBLE_EQ(schedule[0].max_param_change, std::sqrt(2));
  EXPECT_EQ(schedule.back().jobs.size(), 16);
  EXPECT_DOUBLE_EQ(schedule.back().learning_rate, 0.0016);
  EXPECT_THAT(std::ranges::count(schedule, true, &Iteration::combined),
              testing::AllOf(testing::Ge(20), testing::Le(40)));
}

TEST(Schedule, AnEpochReadsEveryArchiveAtEveryShift) {
  std::set<std::pair<int, int>> seen;
  int jobs = 0;
  for (const Iteration& iteration : MakeSchedule(kLibriSpeech)) {
    for (const Iteration::Job& job : iteration.jobs) {
      if (jobs++ < 3 * 582) seen.emplace(job.archive, job.frame_shift);
    }
  }
  EXPECT_EQ(seen.size(), 3 * 582);
}

TEST(Schedule, HalvesOnlyTheSizesOfMinibatchRules) {
  EXPECT_EQ(MakeSchedule({.num_jobs_final = 1, .minibatch_size = "150=64,32/300=1:32"})[0].minibatch_size,
            "150=32,16/300=1:16");
}

TEST(Schedule, OneJobCoversTheSameDistanceInFewerEpochs) {
  // Averaging divides each job's rate by the number of jobs, so an iteration moves by its rate.
  const auto distance = [](const std::vector<Iteration>& schedule) {
    double sum = 0;
    for (const Iteration& iteration : schedule) sum += iteration.learning_rate;
    return sum;
  };
  ScheduleOptions options = kLibriSpeech;
  options.single_job = true;
  const std::vector<Iteration> single = MakeSchedule(options);
  EXPECT_EQ(single.back().jobs.size(), 1);
  EXPECT_NEAR(single.size(), 582 * 3 * 4 / std::sqrt(9.5), 1);
  EXPECT_NEAR(distance(single) / distance(MakeSchedule(kLibriSpeech)), 1, 0.01);
}

TEST(Schedule, RefusesWhatCannotRun) {
  EXPECT_REFUSED(MakeSchedule({.num_jobs_final = 4}), "would repeat data");
  EXPECT_REFUSED(MakeSchedule({.num_epochs = 0.1, .num_jobs_final = 1}), "do not fill one iteration");
}

TEST(AcceptedJobs, LeavesOutThoseFarBehind) {
  EXPECT_THAT(AcceptedJobs({-0.9, -1.6, -0.5, -0.5}, 1), testing::ElementsAre(1, 3, 4));
  EXPECT_THAT(AcceptedJobs({-0.9, -1.6, -0.5, -0.5}, 0), testing::ElementsAre(3));
}

}  // namespace
}  // namespace jebena

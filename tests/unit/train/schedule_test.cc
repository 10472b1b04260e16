#include "train/chain/schedule.h"

#include <set>

#include "base/random.h"
#include "support/support.h"
#include "train/chain/dropout_schedule.h"
#include "train/chain/score_log.h"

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

TEST(Schedule, DropoutIsLinearBetweenItsPointsAndBackstitchRises) {
  const DropoutSchedule dropout("0,0@0.2,0.5@0.5,0.1 lstm*=0.2,0.4,0");
  const auto edits = [](const char* all, const char* lstm) {
    return fmt::format(
        "set-dropout-proportion name=* proportion={}; set-dropout-proportion name=lstm* proportion={}", all,
        lstm);
  };
  EXPECT_EQ(dropout.EditsAt(0), edits("0", "0.2"));
  EXPECT_EQ(dropout.EditsAt(0.35), edits("0.25", "0.34"));
  EXPECT_EQ(dropout.EditsAt(0.75), edits("0.3", "0.2"));
  EXPECT_EQ(dropout.EditsAt(1), edits("0.1", "0"));
  for (const char* bad : {"0.1", "0,2", "0,1@0.6,1@0.5,0", "0@0.1,0", "a=b=0,0", "0,,0", "=0,0", "a="}) {
    EXPECT_REFUSED(DropoutSchedule{bad}, "dropout schedule");
  }

  ScheduleOptions options = kLibriSpeech;
  options.dropout_schedule = "0,1";
  options.backstitch_scale = 0.3;
  const std::vector<Iteration> schedule = MakeSchedule(options);
  EXPECT_THAT(schedule[2].edits, testing::EndsWith("=0.000859107"));  // 6 of 6984 archives.
  EXPECT_DOUBLE_EQ(schedule[5].backstitch_scale, 0.1);
  EXPECT_DOUBLE_EQ(schedule[20].backstitch_scale, 0.3);
}

TEST(Schedule, ADamagedDropoutScheduleIsRefusedOrGivesProportions) {
  Random random(1, "damage");
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = "a*=0,0@0.2,0.5@0.5,0 0.1,0.3,0";
    for (int i = 0; i < 2; ++i) text[random.Below(text.size())] = "01.,@= -e"[random.Below(9)];
    try {
      const std::string edits = DropoutSchedule(text).EditsAt(random.Below(11) / 10.0);
      const double proportion = std::stod(edits.substr(edits.rfind('=') + 1));
      EXPECT_TRUE(proportion >= 0 && proportion <= 1) << text;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("dropout schedule"));
    }
  }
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

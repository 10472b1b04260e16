#include "train/training_loop.h"

#include <csignal>

#include "support/support.h"

namespace jebena {
namespace {

// Batches 1 to 4, of which 2 is skipped. Each step writes its number, and each review a dot.
void CountToFour(Saver& saver, std::string& events, int signal_at = 0) {
  int next = 0;
  const auto fetch = [&] { return std::async(std::launch::deferred, [&] { return ++next % 5; }); };
  const auto step = [&](int batch, double) {
    events += std::to_string(batch);
    if (batch == signal_at) std::raise(SIGTERM);
    return batch != 2;
  };
  RunTrainingLoop(saver, fetch, step, [&] { events += "."; });
}

TEST(TrainingLoop, SavesWhenDueButNotAfterASkippedBatch) {
  std::string events;
  Saver saver(1e-12, [&] { return events += "s"; });
  CountToFour(saver, events);
  EXPECT_EQ(events, "1s.2.3s.4s.");
}

TEST(TrainingLoop, SavesAndStopsAfterTheStepThatASignalMeets) {
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  std::string events;
  const auto train = [&] {
    Saver saver(0, [&] { return events; });
    CountToFour(saver, events, 2);
  };
  EXPECT_EXIT(train(), ::testing::KilledBySignal(SIGTERM), "Saved 1[.]2; give the same command");
}

}  // namespace
}  // namespace jebena

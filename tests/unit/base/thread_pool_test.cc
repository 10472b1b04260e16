#include "base/thread_pool.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 3}) {
    ThreadPool pool(threads);
    for (int count = 0; count < 60; ++count) {
      std::vector<int> runs(count);
      pool.Run(count, [&](int task, int worker) { runs[task] += worker < threads ? 1 : 100; });
      EXPECT_EQ(runs, std::vector<int>(count, 1));
    }
  }
}

TEST(ThreadPool, RethrowsTheFirstFailureAndGoesOn) {
  ThreadPool pool(3);
  const auto work = [](int task, int) {
    if (task % 10 == 7) Fail("task {}.", task);
  };
  EXPECT_REFUSED(pool.Run(100, work), "task 7.");
  EXPECT_NO_THROW(pool.Run(5, work));
}

}  // namespace
}  // namespace jebena

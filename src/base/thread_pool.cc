#include "base/thread_pool.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/cores.h"
#include "base/error.h"
#include "base/hosted.h"
#include "base/text.h"

namespace jebena {

int FreeCores() {
  if (Hosted::Now()) return 1;
  if (const char* share = std::getenv("JEBENA_NUM_THREADS")) {
    return std::max(1, InContext("JEBENA_NUM_THREADS", [&] { return Parse<int>(share); }));
  }
  return AllowedCores().count;
}

// The caller waits for tasks, not for workers, so a worker that gets no core delays nobody.
struct ThreadPool::State {
  // Work comes in bursts of short calls, and waking a sleeper costs as much as a small task.
  template <class Condition>
  void Await(std::condition_variable& signal, const Condition& condition) {
    constexpr int kTriesBeforeSleep = 400;
    for (int i = 0; i < kTriesBeforeSleep; ++i) {
      if (condition()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex);
    signal.wait(lock, condition);
  }

  void Notify(std::condition_variable& signal) {
    const std::lock_guard lock(mutex);
    signal.notify_all();
  }

  void TakeTasks(int worker) {
    for (int left = unclaimed; left > 0; left = unclaimed) {
      if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
      const int task = count - left;
      try {
        (*work)(task, worker);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (!failure || task < failed_task) {
          failure = std::current_exception();
          failed_task = task;
        }
      }
      if (--unfinished == 0 && worker != 0) Notify(finished);
    }
  }

  std::vector<std::thread> threads;
  std::mutex mutex;
  std::condition_variable posted, finished;
  std::atomic<int> unclaimed = 0, unfinished = 0;
  std::atomic<bool> closing = false;
  const FunctionRef<void(int, int)>* work = nullptr;
  int count = 0;
  std::exception_ptr failure;
  int failed_task = 0;
};

ThreadPool::ThreadPool(int threads) : state_(std::make_unique<State>()) {
  constexpr int kMostThreads = 1024;
  if (threads < 0 || threads > kMostThreads) Fail("the number of threads must be 0 to {}", kMostThreads);
  if (threads == 0) threads = FreeCores();
  for (int worker = 1; worker < threads; ++worker) {
    state_->threads.emplace_back([&s = *state_, worker] {
      while (!s.closing) {
        s.Await(s.posted, [&] { return s.unclaimed > 0 || s.closing; });
        s.TakeTasks(worker);
      }
    });
  }
}

ThreadPool::~ThreadPool() {
  state_->closing = true;
  state_->Notify(state_->posted);
  for (std::thread& thread : state_->threads) thread.join();
}

int ThreadPool::size() const { return static_cast<int>(state_->threads.size()) + 1; }

void ThreadPool::Run(int count, FunctionRef<void(int, int)> work) {
  State& s = *state_;
  if (s.threads.empty() || count <= 1) {
    for (int task = 0; task < count; ++task) work(task, 0);
    return;
  }
  JEBENA_CHECK(s.unfinished == 0);
  s.work = &work;
  s.count = count;
  s.unfinished = count;
  s.unclaimed = count;
  s.Notify(s.posted);
  s.TakeTasks(0);
  s.Await(s.finished, [&] { return s.unfinished == 0; });
  if (s.failure) std::rethrow_exception(std::exchange(s.failure, nullptr));
}

}  // namespace jebena

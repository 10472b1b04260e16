#pragma once

#include <memory>

#include "base/function_ref.h"

namespace jebena {

// The cores that this process may use: JEBENA_NUM_THREADS, which the job runner sets to a job's share, or
// else what the CPU affinity and the control group's quota allow.
int FreeCores();

// Callers cut their work into tasks by its shape alone and combine results in task order, so that the number
// of threads changes no bit.
class ThreadPool {
 public:
  // The caller's thread is one of them. 0 means FreeCores().
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const;
  // Calls work(task, worker) for each task below `count` and waits; `worker`, below size(), picks scratch
  // space. Rethrows the exception of the first task that failed. Allocates nothing, and does not nest.
  void Run(int count, FunctionRef<void(int task, int worker)> work);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena

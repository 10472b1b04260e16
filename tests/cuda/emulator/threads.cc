// Runs a grid, one block at a time. A thread runs for as long as it can, and a warp that has exchanged goes
// on before any other: each gets as far ahead as the barriers let it. Only threads that wait need a fibre
// each.
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <deque>
#include <numeric>

#include "base/random.h"
#include "cuda/emulator/internals.h"
#include "cuda/kernels/dialect.h"

namespace jebena::gpu {
uint3 threadIdx, blockIdx, blockDim, gridDim;
}

namespace jebena::emulator {
namespace {

using boost::context::fiber;
using gpu::kWarp;

uint3 Coordinates(unsigned number, dim3 size) {
  return {number % size.x, number / size.x % size.y, number / size.x / size.y};
}

std::vector<int> InOrder(size_t count) {
  static Random random(0, "order");
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (TheMachine().order == Order::kBackwards) std::reverse(numbers.begin(), numbers.end());
  if (TheMachine().order == Order::kShuffled) random.Shuffle(numbers);
  return numbers;
}

class Scheduler {
 public:
  void Run(const Entry& entry, const void* kernel, dim3 grid, dim3 block) {
    entry_ = &entry;
    kernel_ = kernel;
    gpu::gridDim = grid;
    gpu::blockDim = block;
    order_ = InOrder(size_t{block.x} * block.y * block.z);
    for (const int thread : order_) coordinates_[thread] = Coordinates(thread, block);
    for (const int number : InOrder(size_t{grid.x} * grid.y * grid.z)) {
      gpu::blockIdx = Coordinates(number, grid);
      RunBlock();
    }
  }

  void Barrier() { WaitAmong(at_barrier_, order_.size()); }

  // A lane can be one exchange ahead of the others, so exchanges take turns at two sets of values.
  const LaneBytes* Exchange(const void* value, size_t bytes) {
    Warp& warp = warps_[current_->thread / kWarp];
    LaneBytes* values = warp.values[warp.arrivals++ / kWarp % 2];
    std::memcpy(&values[lane()], value, bytes);
    WaitAmong(warp.waiting, kWarp);
    return values;
  }
  int lane() const { return current_->thread % kWarp; }

  void ClaimShared(void* memory, size_t bytes, int64_t& last_block) {
    constexpr size_t kMostShared = 48 << 10;
    if (std::exchange(last_block, blocks_run_) == blocks_run_) return;
    std::memset(memory, -1, bytes);
    if ((shared_bytes_ += bytes) > kMostShared) Fault("a block has more than 48 KB of shared memory");
  }

 private:
  static constexpr int kMostThreads = 1024;
  struct Worker {
    fiber self, scheduler;
    int thread = 0;
  };
  struct Warp {
    LaneBytes values[2][kWarp];
    unsigned arrivals = 0;
    std::vector<Worker*> waiting;
  };

  void RunBlock() {
    ++blocks_run_;
    shared_bytes_ = started_ = finished_ = 0;
    while (!ready_.empty() || started_ < order_.size()) {
      if (ready_.empty() && idle_.empty()) AddWorker();
      std::vector<Worker*>& source = ready_.empty() ? idle_ : ready_;
      current_ = source.back();
      source.pop_back();
      gpu::threadIdx = coordinates_[current_->thread];
      current_->self = std::move(current_->self).resume();
    }
    if (finished_ != order_.size()) Fault("not all threads came to a barrier, or not all lanes to a shuffle");
  }

  void AddWorker() {
    constexpr size_t kStackBytes = 64 << 10;
    Worker& worker = workers_.emplace_back();
    worker.self = fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(kStackBytes),
                        [this, &worker](fiber&& scheduler) -> fiber {
                          worker.scheduler = std::move(scheduler);
                          for (;;) StartThreads(worker);
                        });
    idle_.push_back(&worker);
  }

  void StartThreads(Worker& worker) {
    for (; ready_.empty() && started_ < order_.size(); ++finished_) {
      worker.thread = order_[started_++];
      gpu::threadIdx = coordinates_[worker.thread];
      entry_->run(kernel_);
    }
    idle_.push_back(&worker);
    Yield(worker);
  }

  // Once `count` have come, they go on in the order of their coming.
  void WaitAmong(std::vector<Worker*>& waiting, size_t count) {
    waiting.push_back(current_);
    if (waiting.size() == count) {
      ready_.insert(ready_.end(), waiting.rbegin(), waiting.rend());
      waiting.clear();
    }
    Yield(*current_);
  }

  static void Yield(Worker& worker) { worker.scheduler = std::move(worker.scheduler).resume(); }

  const Entry* entry_ = nullptr;
  const void* kernel_ = nullptr;
  std::vector<int> order_;
  uint3 coordinates_[kMostThreads] = {};
  int64_t blocks_run_ = 0;
  size_t started_ = 0, finished_ = 0, shared_bytes_ = 0;

  std::deque<Worker> workers_;
  Worker* current_ = nullptr;
  std::vector<Worker*> idle_, ready_, at_barrier_;
  Warp warps_[kMostThreads / kWarp];
};

// Never destroyed: that would unwind each fibre.
Scheduler& scheduler = *new Scheduler;

}  // namespace

void RunGrid(const Entry& entry, const void* kernel, dim3 grid, dim3 block) {
  scheduler.Run(entry, kernel, grid, block);
}
const LaneBytes* Exchange(const void* value, size_t bytes) { return scheduler.Exchange(value, bytes); }
int LaneNumber() { return scheduler.lane(); }
void ClaimShared(void* memory, size_t bytes, int64_t& last_block) {
  scheduler.ClaimShared(memory, bytes, last_block);
}

}  // namespace jebena::emulator

void jebena::gpu::SyncBlock() { emulator::scheduler.Barrier(); }

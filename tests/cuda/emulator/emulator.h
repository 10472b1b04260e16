// A GPU for machines without one: the CUDA runtime and cuBLAS behind NVIDIA's own headers, and the kernels
// compiled for the host. It is as unforgiving as CUDA allows a GPU to be. Memory starts as NaN, work waits
// until the host does, and a breach of the rules aborts with a message. One host thread may use it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jebena::emulator {

// Of the blocks in a grid, and of the threads in a block.
enum class Order { kForwards, kBackwards, kShuffled };

// Programs take these from JEBENA_EMULATOR, as in "memory=512M driver=12040 order=shuffled".
struct Machine {
  int64_t memory = int64_t{16} << 30;
  int gpus = 1;           // Each has half the memory of the next, and the last has all that is named.
  int driver;             // As cudaDriverGetVersion gives it; 0 for none.
  int cublas;             // The major version that is installed; 0 for none.
  int architecture = 80;  // The kernels run on 75 and up.
  bool pools = true;      // Whether there is cudaMallocAsync.
  std::string lock = {};  // A file, for a GPU that one process at a time may have.
  Order order = Order::kForwards;
  bool skips_work = false;  // Launches are only checked and counted, and results are made up.
  // A file for the Record, at the end. The work is then skipped, and a graph is not even checked.
  std::string counts = {};
};
Machine& TheMachine();

struct Launch {
  std::string kernel;
  int64_t threads;
};

struct Record {
  int waits = 0;  // Calls that stop the host until the GPU has caught up.
  int calls = 0;  // Those that queue work, or the getting or freeing of memory. A graph is one.
  int graphs_made = 0, allocations = 0;
  int64_t bytes_copied = 0;  // In either direction.
  int64_t peak_bytes = 0;
  bool lists_launches = false;
  std::vector<Launch> launches = {};
};
Record& TheRecord();

}  // namespace jebena::emulator

// The GPUs that NVIDIA's driver offers this process.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// Their UUIDs, in CUDA's order: the same GPU has other numbers in other containers and allocations.
std::vector<std::string> ListGpus();

}  // namespace jebena

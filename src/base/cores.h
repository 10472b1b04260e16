// The cores that the kernel gives this process.
#pragma once

#include <string>

namespace jebena {

struct AllowedCores {
  // From the CPU affinity and the control group's quota. Tests give another root.
  explicit AllowedCores(const std::string& root = "");

  int count = 1;
  int first = 0;  // Tells apart processes that are pinned to different parts of the machine.
};

}  // namespace jebena

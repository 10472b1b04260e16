// The cores that the kernel gives this process.
#pragma once

namespace jebena {

struct AllowedCores {
  // From the CPU affinity and the control group's quota.
  AllowedCores();

  int count = 1;
  int first = 0;  // Tells apart processes that are pinned to different parts of the machine.
};

}  // namespace jebena

// What --profile does.
#pragma once

#include "compute/device.h"

namespace jebena {

// A device that passes everything on to this one, and waits for each operation. When it is closed, it logs
// where the time went. No result changes.
std::unique_ptr<Device> Profiled(std::unique_ptr<Device> device);

}  // namespace jebena

#include "device/cpu/cpu_device.h"

namespace jebena {

Speed CpuDevice::speed() const { return {1e11, 1e9, 1e10}; }

}  // namespace jebena

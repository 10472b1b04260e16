// What the tests on the emulator share.
#pragma once

#include "cuda/emulator/emulator.h"
#include "device/cpu/cpu_device.h"
#include "device/gpu_module.h"
#include "support/support.h"

namespace jebena {

constexpr emulator::Order kOrders[] = {emulator::Order::kForwards, emulator::Order::kBackwards,
                                       emulator::Order::kShuffled};

// A test may change the machine as it likes.
class Emulated : public ::testing::Test {
 protected:
  Emulated() { record_ = {}; }
  ~Emulated() override { machine_ = usual_; }

  static std::unique_ptr<Device> OpenEmulator(GpuMath math = GpuMath::kFp32) {
    const GpuModule& module = *JebenaGpuModule();
    return module.open(module.survey(), math, 1);
  }

  emulator::Machine &machine_ = emulator::TheMachine(), usual_ = machine_;
  emulator::Record& record_ = emulator::TheRecord();
  CpuDevice cpu_{1};
};

}  // namespace jebena

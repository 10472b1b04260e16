// The systems, in their real trainers, on made-up batches whose features show their labels.
#pragma once

#include <memory>

#include "base/encoding.h"
#include "device/device.h"

namespace jebena {

constexpr int kComparedSteps = 20;
constexpr double kLossTolerance = 1e-3;
// As shares of the first loss.
constexpr double kToleranceAsUsual = 0.01, kToleranceInBf16 = 0.03;

// Small enough for the emulator, from a start that does not magnify rounding errors or from the usual one; or
// with the network and the batch of the system's benchmark.
enum class Size { kSmall, kSmallAsUsual, kBenchmark };

class Training {
 public:
  virtual ~Training() = default;

  // Returns the loss for each frame or label. The steps go round a few batches.
  virtual double Step(int number) = 0;
  // What a step takes in, as in "96 s of audio".
  virtual std::pair<double, const char*> Batch() const = 0;
  virtual void Save(Writer& out) = 0;
  virtual void Restore(Reader& in) = 0;
};

struct System {
  std::vector<double> Losses(Device& device, Size size = Size::kSmall) const;

  const char* name;
  std::unique_ptr<Training> (*start)(Device& device, Size size);
};

std::span<const System> Systems();

}  // namespace jebena

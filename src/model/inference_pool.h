// One network on the CPU, for several threads that each take whole utterances.
#pragma once

#include <map>
#include <mutex>

#include "device/cpu/cpu_device.h"
#include "model/inference.h"

namespace jebena {

class InferencePool {
 public:
  InferencePool(int threads, Network network, const std::vector<float>& priors,
                const InferenceOptions& options) {
    networks_.emplace_back(devices_.emplace_back(1), std::move(network), priors, options);
    while (std::ssize(networks_) < threads) networks_.emplace_back(devices_.emplace_back(1), networks_[0]);
  }

  // The i-vectors are looked up beforehand and in order, as a sorted table needs.
  void Prepare(const std::string& key) {
    const std::lock_guard lock(mutex_);
    ivectors_[key] = networks_[0].IvectorsOf(key);
  }

  Matrix Compute(int thread, ConstMatrixView features, const std::string& key) {
    std::unique_lock lock(mutex_);
    const auto entry = ivectors_.extract(key);
    lock.unlock();
    if (!entry) Fail("it is listed twice");
    return networks_[thread].ComputeWith(features, entry.mapped());
  }

 private:
  std::deque<CpuDevice> devices_;
  std::deque<Inference> networks_;
  std::mutex mutex_;
  std::map<std::string, Matrix> ivectors_;
};

}  // namespace jebena

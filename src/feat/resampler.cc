#include "feat/resampler.h"

#include <soxr.h>

#include "base/error.h"

namespace jebena {
namespace {

void CheckResampler(soxr_error_t failure) {
  if (failure != nullptr) Fail("cannot resample: {}", failure);
}

}  // namespace

Resampler::Resampler(int from_rate, int to_rate) : state_(nullptr, soxr_delete) {
  if (from_rate == to_rate) return;
  soxr_error_t failure = nullptr;
  state_.reset(soxr_create(from_rate, to_rate, 1, &failure, nullptr, nullptr, nullptr));
  CheckResampler(failure);
}

void Resampler::Convert(std::span<const float> samples, bool ends, std::vector<float>& result) {
  constexpr size_t kBlock = 1 << 12;
  if (!state_) {
    result.insert(result.end(), samples.begin(), samples.end());
    return;
  }
  // Null input makes it give up what it has held back.
  const auto process = [&](const float* input) {
    const size_t have = result.size();
    size_t taken = 0, given = 0;
    result.resize(have + kBlock);
    CheckResampler(soxr_process(state_.get(), input, samples.size(), &taken, &result[have], kBlock, &given));
    result.resize(have + given);
    samples = samples.subspan(taken);
    return given;
  };
  for (size_t given = 0; !samples.empty() || given == kBlock;) given = process(samples.data());
  while (ends && process(nullptr) > 0) continue;
}

}  // namespace jebena

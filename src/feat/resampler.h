// Changes the rate of one channel, a block at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

struct soxr;

namespace jebena {

class Resampler {
 public:
  Resampler(int from_rate, int to_rate);

  // Appends what can be known so far. With `ends`, that is all the rest.
  void Convert(std::span<const float> samples, bool ends, std::vector<float>& result);

 private:
  std::unique_ptr<soxr, void (*)(soxr*)> state_;
};

}  // namespace jebena

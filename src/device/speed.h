// For planning the time of a run. No result depends on these.
#pragma once

namespace jebena {

struct Work {
  Work& operator+=(const Work& other) {
    flops += other.flops, unrounded_flops += other.unrounded_flops, floats += other.floats,
        host += other.host;
    return *this;
  }
  Work operator*(double factor) const {
    return {flops * factor, unrounded_flops * factor, floats * factor, host * factor};
  }

  double flops = 0;            // In matrix products,
  double unrounded_flops = 0;  // and in those that are always in fp32.
  double floats = 0;           // Read or written.
  double host = 0;             // Steps of scalar code, each waiting for the last.
};

struct Speed {
  // Of the device's threads together, or of one core.
  double Seconds(const Work& work) const { return CoreSeconds(work) / cores; }
  double CoreSeconds(const Work& work) const {
    return work.flops / rates.flops + work.unrounded_flops / rates.unrounded_flops +
           work.floats / rates.floats + work.host / rates.host;
  }

  Work rates;  // In a second.
  double cores = 1;
};

}  // namespace jebena

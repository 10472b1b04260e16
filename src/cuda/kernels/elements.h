// Operations for EachElement. device/device.h has the formulas.
#pragma once

#include "base/random.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

struct FillWith {
  JEBENA_KERNEL void operator()(int r, int c) const { y(r, c) = value; }
  void Touch(auto& touch) const { touch(y); }

  float value;
  Out y;
};

struct AddScaled {
  struct Factors {
    float alpha, beta;
  };

  JEBENA_KERNEL Floats<2> Read(int r, int c) const { return {x(r, c), (*factors).beta == 0 ? 0 : y(r, c)}; }
  JEBENA_KERNEL void operator()(int r, int c, Floats<2> read) const {
    const auto [alpha, beta] = *factors;
    y(r, c) = beta == 0 ? alpha * read[0] : fmaf(read[1], beta, alpha * read[0]);
  }
  void Touch(auto& touch) const { touch(factors, x, y); }

  Argument<Factors> factors;
  In x;
  Out y;
};

struct ScaleByRow {
  JEBENA_KERNEL void operator()(int r, int c) const { y(r, c) *= factors(r, 0); }
  void Touch(auto& touch) const { touch(factors, y); }

  In factors;
  Out y;
};

struct ApplyMask {
  JEBENA_KERNEL void operator()(int r, int c) const { y(r, c) = x(r, c) * mask(r % mask.rows(), c); }
  void Touch(auto& touch) const { touch(x, mask, y); }

  In x, mask;
  Out y;
};

// The draws are the CPU's, so that a run drops the same elements on either device.
struct DropAtRandom {
  JEBENA_KERNEL void operator()(int r, int c) const {
    uint32_t bits = static_cast<uint32_t>(MixBits(*key + r)) + c * 0x9e3779b9U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    y(r, c) = bits >> 1 < threshold ? 0 : x(r, c) * scale;
  }
  void Touch(auto& touch) const { touch(key, x, y); }

  Argument<uint64_t> key;
  uint32_t threshold;
  float scale;
  In x;
  Out y;
};

struct GainAndOffset {
  JEBENA_KERNEL void operator()(int r, int c) const {
    y(r, c) = fmaf(x(r, c), gain(0, c % gain.cols()), offset.empty() ? 0 : offset(0, c % offset.cols()));
  }
  void Touch(auto& touch) const { touch(gain, offset, x, y); }

  In gain, offset, x;
  Out y;
};

// Inputs are read once, into registers, for all outputs. Larger combinations take several launches.
struct CombineRows {
  static constexpr int kInputs = 16, kOutputs = 8;
  template <class View>
  struct Picked {
    JEBENA_KERNEL int Row(int r) const { return picks.empty() ? r : picks[r]; }

    View view;
    Table<int> picks;
  };

  JEBENA_KERNEL void operator()(int r, int c) const {
    float values[kInputs];
    JEBENA_UNROLL
    for (int k = 0; k < kInputs; ++k) {
      const int source = k < num_inputs ? inputs[k].Row(r) : kNone;
      values[k] = source == kNone ? 0 : inputs[k].view(source, c);
    }
    for (int i = 0; i < num_outputs; ++i) {
      const int target = outputs[i].Row(r);
      if (target == kNone) continue;
      float sum = adds ? outputs[i].view(target, c) : 0;
      JEBENA_UNROLL
      for (int k = 0; k < kInputs; ++k) sum = factors[i][k] == 0 ? sum : fmaf(values[k], factors[i][k], sum);
      outputs[i].view(target, c) = sum;
    }
  }

  int num_inputs, num_outputs;
  bool adds;
  float factors[kOutputs][kInputs];
  Several<Picked<In>, kInputs> inputs;
  Several<Picked<Out>, kOutputs> outputs;
};

struct PoolWindow {
  JEBENA_KERNEL void operator()(int r, int c) const {
    float sum = 0, largest = -INFINITY;
    int winner = 0;
    for (int tap = 0; tap < sources.rows(); ++tap) {
      const int source = sources(tap, r);
      if (source == kNone) continue;
      const float value = x(source, c);
      sum += value;
      if (value <= largest) continue;
      largest = value;
      winner = tap;
    }
    y(r, c) = winners.empty() ? sum / static_cast<float>(sources.rows()) : largest;
    if (!winners.empty()) winners(r, c) = static_cast<float>(winner);
  }

  DeviceView<const int> sources;
  In x;
  Out y, winners;
};

struct PoolWindowBackward {
  JEBENA_KERNEL void operator()(int r, int c) const {
    float sum = 0;
    for (int tap = 0; tap < readers.rows(); ++tap) {
      const int reader = readers(tap, r);
      if (reader != kNone && (winners.empty() || winners(reader, c) == static_cast<float>(tap)))
        sum += dy(reader, c);
    }
    dx(r, c) = winners.empty() ? sum / static_cast<float>(readers.rows()) : sum;
  }

  DeviceView<const int> readers;
  In winners, dy;
  Out dx;
};

struct FilterWindow {
  JEBENA_KERNEL void operator()(int r, int c) const {
    float sum = bias.empty() ? 0 : bias(0, c);
    for (int tap = 0; tap < sources.rows(); ++tap) {
      if (sources(tap, r) != kNone) sum = fmaf(x(sources(tap, r), c), weights(tap, c), sum);
    }
    y(r, c) = sum;
  }

  DeviceView<const int> sources;
  In weights, bias, x;
  Out y;
};

struct DescentStep {
  struct Rule {
    float scale, decay, shrink, rate, first_keep, first_take, second_keep, second_scale, epsilon, ahead;
  };

  JEBENA_KERNEL void operator()(int r, int c) const {
    const auto [scale, decay, shrink, rate, first_keep, first_take, second_keep, second_scale, epsilon,
                ahead] = *rule;
    const float weight = w(r, c), gradient = fmaf(weight, decay, g(r, c) * scale);
    // Read before any store, which would hold them up.
    const float first = m.empty() ? 0 : m(r, c), second = v.empty() ? 0 : v(r, c);
    float step = gradient;
    if (!m.empty()) {
      m(r, c) = step = fmaf(first, first_keep, gradient * first_take);
      if (ahead != 0) step = fmaf(gradient, ahead, step);
    }
    if (!v.empty()) {
      const float square = v(r, c) = fmaf(second, second_keep, gradient * gradient * (1 - second_keep));
      step /= fmaf(sqrtf(square), second_scale, epsilon);
    }
    w(r, c) = fmaf(-step, rate, weight * shrink);
  }
  void Touch(auto& touch) const { touch(rule, g, m, v, w); }

  Argument<Rule> rule;
  In g;
  Out m, v, w;
};

}  // namespace jebena::gpu

// Known signals, for the tests of this folder.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "feat/audio.h"

namespace jebena {

inline std::vector<float> Tone(double hertz, int samples, double amplitude = 8000, int rate = 16000) {
  std::vector<float> tone(samples);
  for (int t = 0; t < samples; ++t)
    tone[t] = static_cast<float>(amplitude * std::sin(2 * std::numbers::pi * hertz * t / rate));
  return tone;
}

inline Audio AudioOfSignal(const std::vector<float>& signal, int rate = 16000) {
  return {rate, Matrix(1, static_cast<int>(signal.size()), signal)};
}

}  // namespace jebena

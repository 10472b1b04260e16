// Puts a recording into a room, and noises beside it.
#pragma once

#include <span>
#include <vector>

namespace jebena {

// All signal.size() + response.size() - 1 samples.
std::vector<float> Convolve(std::span<const float> signal, std::span<const float> response);

struct AddedNoise {
  std::vector<float> samples;
  // In decibels below the speech with its first 50 ms of echoes, which a listener hears as the speech itself.
  float snr;
  double start_seconds = 0;
};

struct Reverberation {
  std::vector<float> Apply(std::span<const float> signal, int rate) const;

  std::vector<float> response;  // 1 passes a sample on as it is. Empty for no room.
  std::vector<AddedNoise> noises;
  // Takes off the delay of the response's peak, and the tail, so that alignments still fit.
  bool shift_output = true;
  // Keeps the signal's power, unless there is a volume to multiply by.
  bool normalize_output = true;
  float volume = 0;
  // If it is positive, the result is cut or repeated to this many seconds.
  float duration = 0;
};

}  // namespace jebena

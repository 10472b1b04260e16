// The options of wav-reverberate: where a room and noises come from, and which channels they apply to.
#pragma once

#include <cstdint>
#include <string>

#include "base/options.h"
#include "feat/audio.h"
#include "feat/reverberation.h"

namespace jebena {

struct ReverberateOptions {
  void Register(Options& options);
  Audio Apply(const Audio& audio) const;

  std::string impulse_response, additive_signals, snrs, start_times;
  int input_channel = 0, rir_channel = 0, noise_channel = 0;
  bool multi_channel_output = false;
  bool simulate_room = false;
  std::string simulate_noise;
  int64_t seed = 0;
  Reverberation output;  // Without a response or noises.
};

}  // namespace jebena

// Data directories with simulated rooms, noises and music. Only wav.scp changes: the audio is made as it is
// read.
#pragma once

#include <cstdint>

#include "base/options.h"
#include "data/data_dir.h"

namespace jebena {

struct RoomOptions {
  void Register(Options& options);

  double room_share = 0.3, noise_share = 0.3;
  double least_snr = 10, most_snr = 30;
  int64_t seed = 0;
};

// What a recording gets depends on its id and the options alone. Its timing stays, and so do its alignments.
DataDir PerturbRooms(const DataDir& data, const RoomOptions& options);

// Adds about that many seconds of silence, noise and music, as utterances with empty transcripts.
DataDir WithNonSpeech(const DataDir& data, double seconds, int rate);

}  // namespace jebena

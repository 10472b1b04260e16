// Recordings, from any format that libsndfile or FFmpeg knows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "base/encoding.h"
#include "matrix/matrix.h"
#include "table/codec.h"

namespace jebena {

struct Audio {
  double Seconds() const { return static_cast<double>(samples.cols()) / rate; }

  int rate = 0;
  // A row per channel. Whatever the file's encoding, full scale is 32768.
  Matrix samples;
};

inline int16_t To16Bits(float sample) {
  return static_cast<int16_t>(std::lrint(std::clamp<float>(sample, INT16_MIN, INT16_MAX)));
}

// The format is told by the content. A file that holds less than its header promises is refused.
Audio DecodeAudio(std::string bytes);

Audio FromInterleaved(int rate, int channels, std::span<const float> values);

// One channel, or with -1 the mean of all. One of opposite polarity is turned over first, or it would cancel.
Audio SelectChannel(Audio audio, int channel);
Audio Resample(const Audio& audio, int rate);
// Plays it `factor` times as fast, which shifts the pitch too.
Audio ChangeSpeed(const Audio& audio, double factor);

// Written as 16-bit WAV, with clipping. Inside an archive only WAV can be read, since it states its length.
JEBENA_DECLARE_CODEC(Audio, kSelfDescribed);

}  // namespace jebena

// The bytes of an audio file, decoded a block at a time.
#pragma once

#include <span>

#include "feat/audio_decoder.h"

namespace jebena {

constexpr int kLeastRate = 1000, kMostRate = 768'000;

class SoundFile {
 public:
  // The format is told by the content. The header of a streamed WAV file is mended in place.
  explicit SoundFile(std::span<char> bytes);

  int rate() const { return decoder_->rate; }
  int channels() const { return decoder_->channels; }
  int64_t stated_length() const { return decoder_->stated_length; }
  size_t place() const { return decoder_->place; }

  // Interleaved samples, whose full scale is 32768. False at the end, or an Error if that comes too soon.
  bool AppendBlock(std::vector<float>& samples);
  // Those from `begin` to `end`, or as many as there are. They do not depend on what was read before.
  std::vector<float> ReadRange(int64_t begin, int64_t end);

 private:
  void Open();

  std::span<char> bytes_;
  std::unique_ptr<AudioDecoder> decoder_;
  bool can_seek_ = true, seeks_ = true;
  // Decoded and not yet given out, from the sample `position_` on.
  std::vector<float> ahead_;
  int64_t position_ = 0;
};

}  // namespace jebena

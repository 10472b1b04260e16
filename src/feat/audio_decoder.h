// What SoundFile needs of a library that decodes audio.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace jebena {

class AudioDecoder {
 public:
  virtual ~AudioDecoder() = default;

  // Interleaved samples, whose full scale is 1. False at the end, or an Error if that comes too soon.
  virtual bool AppendBlock(std::vector<float>& samples) = 0;
  // What follows does not depend on what was read before. After false the decoder is of no more use.
  virtual bool Seek(int64_t sample) = 0;

  int rate = 0, channels = 0;
  int64_t stated_length = 0;  // As the header has it, which may be an estimate; 0 if it does not say.
  size_t place = 0;           // How far into the bytes the decoder has come.
};

// The bytes must outlast the decoder. Null if it is not for libsndfile.
std::unique_ptr<AudioDecoder> OpenWithSndfile(std::string_view bytes);
// In the ffmpeg module.
extern "C" void JebenaOpenWithFfmpeg(std::string_view bytes, std::unique_ptr<AudioDecoder>& decoder);

}  // namespace jebena

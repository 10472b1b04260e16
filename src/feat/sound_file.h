// The bytes of an audio file, decoded a block at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace jebena {

class SoundFile {
 public:
  // The format is told by the content. The header of a streamed WAV file is mended in place.
  explicit SoundFile(std::span<char> bytes);
  ~SoundFile();

  int rate() const;
  int channels() const;
  // As the header has it, which may be an estimate; 0 if it does not say.
  int64_t stated_length() const;
  // How far into the bytes the decoder has come.
  size_t place() const;

  // Interleaved samples, whose full scale is 32768. False at the end, or an Error if that comes too soon.
  bool AppendBlock(std::vector<float>& samples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena

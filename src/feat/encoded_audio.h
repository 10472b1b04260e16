// The bytes of a recording, which take no memory but for those that are being read.
#pragma once

#include <span>
#include <string>

namespace jebena {

class EncodedAudio {
 public:
  // Takes any extended file name. A long output of a command goes to a file under TMPDIR.
  explicit EncodedAudio(const std::string& name);
  EncodedAudio(const EncodedAudio&) = delete;
  ~EncodedAudio();

  // Changes to them stay in memory, and last until Release.
  std::span<char> bytes() const { return bytes_; }
  // Gives back the pages that have been read, if the reader has moved far enough from the last `place`.
  void Release(size_t place);

 private:
  void Map(int descriptor, size_t size);

  std::string held_;
  std::span<char> bytes_;
  size_t released_ = 0;
};

}  // namespace jebena

// The audio packets of a container that lies in memory. Nothing else is ever opened.
#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <memory>
#include <string>
#include <string_view>

#include "base/hosted.h"

namespace jebena::ffmpeg {

template <auto kFree>
struct Freer {
  void operator()(auto* object) const { kFree(&object); }
};
template <class T, auto kFree>
using Owned = std::unique_ptr<T, Freer<kFree>>;

std::string Describe(int status);

class Container {
 public:
  // `place` follows the reading.
  Container(std::string_view bytes, size_t& place);
  Container(const Container&) = delete;

  const AVStream& stream() const { return *stream_; }
  // Of the audio; 0 if the header does not say.
  double stated_seconds() const;
  // False at the end, or an Error if that comes too soon.
  bool Read(AVPacket& packet);
  // The next packet will be the first that is not earlier.
  bool Seek(int64_t time);

 private:
  static int Give(void* self, uint8_t* target, int count);
  static int64_t Move(void* self, int64_t offset, int whence);
  static void FreeAccess(AVIOContext** access);

  void CheckEnd() const;

  static int ExchangeLogLevel(int level);

  BorrowedSetting<int, ExchangeLogLevel> quiet_{AV_LOG_QUIET};
  std::string_view bytes_;
  size_t& place_;
  Owned<AVIOContext, FreeAccess> access_;
  Owned<AVFormatContext, avformat_close_input> format_;
  const AVStream* stream_ = nullptr;
  int64_t first_wanted_ = AV_NOPTS_VALUE, reached_ = AV_NOPTS_VALUE;
};

}  // namespace jebena::ffmpeg

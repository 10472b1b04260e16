#include "bundle/clip_file.h"

#include <sys/mman.h>

#include <fstream>

#include "base/files.h"
#include "table/codec.h"

namespace jebena {

ClipFile::ClipFile() : memory_(memfd_create("utterance", MFD_CLOEXEC)) {
  if (!memory_.is_open()) FailWithErrno("cannot make a file in memory");
}

std::string ClipFile::Of(const Clip& clip) {
  const bool is_whole = clip.segment.empty() || clip.segment.ends_with(" 0 -1");
  if (is_whole && FileExists(clip.place)) return clip.place;
  std::string file = fmt::format("/proc/self/fd/{}", memory_.number());
  std::ofstream stream(file, std::ios::binary);
  Writer out(stream.rdbuf(), true);
  Codec<Audio>::Write(out, reader_.AudioOf(clip));
  if (!stream.flush()) FailWithErrno("cannot keep its audio in memory");
  return file;
}

}  // namespace jebena

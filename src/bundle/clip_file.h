// Recognisers read files, so a segment, or the output of a command, becomes a file in memory.
#pragma once

#include "base/descriptor.h"
#include "letters/clips.h"

namespace jebena {

class ClipFile {
 public:
  ClipFile();

  // The name of a file that has its audio, until the next call.
  std::string Of(const Clip& clip);

 private:
  FileDescriptor memory_;
  ClipReader reader_;
};

}  // namespace jebena

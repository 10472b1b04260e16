// What a recording's header says, which is quick to learn.
#pragma once

#include <optional>
#include <string>

namespace jebena {

struct AudioShape {
  int rate = 0, channels = 0;
  double seconds = 0;
};

// Nothing unless `path` is a plain file whose header states all of this. Decoding it then tells more.
std::optional<AudioShape> ReadAudioShape(const std::string& path);

}  // namespace jebena

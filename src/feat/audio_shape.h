// What is known of a recording without holding its samples.
#pragma once

#include <cstdint>
#include <string>

namespace jebena {

struct AudioShape {
  int rate = 0, channels = 0;
  double seconds = 0;
  // Of the samples; or of the place, and false, if the header was enough.
  uint64_t identity = 0;
  bool is_constant = false;
};

// `place` is as in wav.scp. With `trust_header`, a file that states its length is not decoded.
AudioShape MeasureAudio(const std::string& place, bool trust_header);

}  // namespace jebena

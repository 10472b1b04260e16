#include "feat/audio_shape.h"

#include <algorithm>
#include <optional>

#include "base/content_hash.h"
#include "base/error.h"
#include "feat/encoded_audio.h"
#include "feat/sound_file.h"

namespace jebena {

namespace {

AudioShape MeasureEncoded(EncodedAudio& encoded, const std::string& place, bool trust_header) {
  SoundFile file(encoded.bytes());
  AudioShape shape{file.rate(), file.channels(), static_cast<double>(file.stated_length()) / file.rate(),
                   ContentHash().With(place).low};
  if (trust_header && shape.seconds > 0) return shape;

  ContentHash hash;
  std::optional<float> first;
  int64_t count = 0;
  shape.is_constant = true;
  for (std::vector<float> block; file.AppendBlock(block); block.clear()) {
    hash = hash.With({reinterpret_cast<const char*>(block.data()), sizeof(float) * block.size()});
    first = first.value_or(block[0]);
    shape.is_constant = shape.is_constant && std::ranges::count(block, *first) == std::ssize(block);
    count += std::ssize(block) / shape.channels;
    encoded.Release(file.place());
  }
  shape.seconds = static_cast<double>(count) / shape.rate;
  shape.identity = hash.low;
  return shape;
}

}  // namespace

AudioShape MeasureAudio(const std::string& place, bool trust_header) {
  EncodedAudio encoded(place);
  return InContext(place, [&] { return MeasureEncoded(encoded, place, trust_header); });
}

}  // namespace jebena

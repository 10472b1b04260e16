#include "feat/audio_shape.h"

#include <sndfile.h>

#include <filesystem>

namespace jebena {

std::optional<AudioShape> ReadAudioShape(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  SF_INFO info{};
  SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
  if (file == nullptr) return std::nullopt;
  sf_close(file);
  if (info.frames <= 0 || info.frames == SF_COUNT_MAX) return std::nullopt;
  return AudioShape{info.samplerate, info.channels, static_cast<double>(info.frames) / info.samplerate};
}

}  // namespace jebena

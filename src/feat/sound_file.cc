#include "feat/sound_file.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "feat/containers.h"

namespace jebena {
namespace {

// Lets libsndfile seek in what may have come through a pipe.
struct MemoryFile {
  static MemoryFile& Of(void* self) { return *static_cast<MemoryFile*>(self); }
  static sf_count_t Size(void* self) { return std::ssize(Of(self).bytes); }
  static sf_count_t Tell(void* self) { return Of(self).place; }
  static sf_count_t Seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? Tell(self) : Size(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return Of(self).place = base + offset;
  }
  static sf_count_t Read(void* target, sf_count_t count, void* self) {
    count = std::min(count, Size(self) - Tell(self));
    if (count <= 0) return 0;
    std::memcpy(target, Of(self).bytes.data() + Tell(self), count);
    Of(self).place += count;
    return count;
  }

  std::string_view bytes;
  sf_count_t place = 0;
};

}  // namespace

struct SoundFile::State {
  MemoryFile memory;
  SF_INFO info{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file{nullptr, sf_close};
  int64_t length = 0;
  bool ended = false;
};

SoundFile::SoundFile(std::span<char> bytes) : state_(std::make_unique<State>()) {
  if (bytes.empty()) Fail("the file is empty");
  CheckContainerLength(bytes);
  state_->memory.bytes = {bytes.data(), bytes.size()};
  SF_VIRTUAL_IO access{MemoryFile::Size, MemoryFile::Seek, MemoryFile::Read, nullptr, MemoryFile::Tell};
  state_->file.reset(sf_open_virtual(&access, SFM_READ, &state_->info, &state_->memory));
  if (!state_->file) {
    Fail("this is not audio that can be read ({}); convert it to WAV or FLAC", sf_strerror(nullptr));
  }
}

SoundFile::~SoundFile() = default;

int SoundFile::rate() const { return state_->info.samplerate; }
int SoundFile::channels() const { return state_->info.channels; }
int64_t SoundFile::stated_length() const {
  return state_->info.frames == SF_COUNT_MAX ? 0 : state_->info.frames;
}
size_t SoundFile::place() const {
  return std::min<size_t>(state_->memory.place, state_->memory.bytes.size());
}

bool SoundFile::AppendBlock(std::vector<float>& samples) {
  constexpr float kFullScale = 32768;
  if (state_->ended) return false;
  SNDFILE* file = state_->file.get();
  const int block = std::max(1, (1 << 14) / channels());
  const size_t have = samples.size();
  samples.resize(have + static_cast<size_t>(block) * channels());
  const sf_count_t got = sf_readf_float(file, samples.data() + have, block);
  samples.resize(have + got * channels());
  if (sf_error(file) != SF_ERR_NO_ERROR) Fail("the audio is damaged or cut short: {}", sf_strerror(file));

  bool finite = true;
  for (float& sample : std::span(samples).subspan(have)) finite &= std::isfinite(sample *= kFullScale);
  if (!finite) Fail("the audio has samples that are not finite");
  state_->length += got;
  state_->ended = got < block;
  if (state_->ended && state_->length < stated_length() && StatesSampleCount(state_->memory.bytes)) {
    Fail("the audio is cut short: its header promises {} samples, but it holds {}", stated_length(),
         state_->length);
  }
  return got > 0;
}

}  // namespace jebena

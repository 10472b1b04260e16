#include "feat/audio_stream.h"

#include <optional>

#include "base/error.h"
#include "feat/audio.h"
#include "feat/encoded_audio.h"
#include "feat/resampler.h"
#include "feat/sound_file.h"

namespace jebena {

void CheckSampleRate(int rate) {
  if (rate < kLeastRate || rate > kMostRate)
    Fail("a sample rate must be from {} to {} Hz, not {}", kLeastRate, kMostRate, rate);
}

Recording::Recording(std::span<const float> samples, int rate) : samples(samples), rate(rate) {
  CheckSampleRate(rate);
}

struct AudioStream::State {
  void ReadBlock() {
    interleaved.clear();
    file->AppendBlock(interleaved);
    encoded->Release(file->place());
    mixed = SelectChannel(FromInterleaved(file->rate(), file->channels(), interleaved), -1).samples;
    ahead = mixed.values();
  }

  std::optional<EncodedAudio> encoded;
  std::optional<SoundFile> file;
  std::optional<Resampler> resampler;  // Until the end.
  int rate = 0;
  int64_t stated_length = 0;
  std::vector<float> interleaved;
  Matrix mixed;
  std::span<const float> ahead;
};

AudioStream::AudioStream(const Recording& recording, int rate) : state_(std::make_unique<State>()) {
  State& s = *state_;
  if (recording.is_file()) s.file.emplace(s.encoded.emplace(recording.file).bytes());
  s.ahead = recording.samples;
  s.rate = s.file ? s.file->rate() : recording.rate;
  s.stated_length = s.file ? s.file->stated_length() : std::ssize(recording.samples);
  s.resampler.emplace(s.rate, rate);
}

AudioStream::~AudioStream() = default;

int AudioStream::source_rate() const { return state_->rate; }
double AudioStream::stated_seconds() const {
  return static_cast<double>(state_->stated_length) / source_rate();
}

bool AudioStream::Append(std::vector<float>& signal) {
  State& s = *state_;
  if (!s.resampler) return false;
  if (s.ahead.empty() && s.file) s.ReadBlock();
  const std::span<const float> block = s.ahead.first(std::min<size_t>(s.ahead.size(), s.rate));
  s.ahead = s.ahead.subspan(block.size());
  s.resampler->Convert(block, block.empty(), signal);
  if (block.empty()) s.resampler.reset();
  return !block.empty();
}

}  // namespace jebena

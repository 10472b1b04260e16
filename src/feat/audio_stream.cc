#include "feat/audio_stream.h"

#include <soxr.h>

#include "base/error.h"
#include "feat/audio.h"
#include "feat/encoded_audio.h"
#include "feat/sound_file.h"

namespace jebena {
namespace {

void CheckResampler(soxr_error_t failure) {
  if (failure != nullptr) Fail("cannot resample: {}", failure);
}

}  // namespace

struct AudioStream::State {
  explicit State(const std::string& name) : encoded(name), file(encoded.bytes()) {}

  EncodedAudio encoded;
  SoundFile file;
  std::unique_ptr<soxr, void (*)(soxr_t)> resampler{nullptr, soxr_delete};
  std::vector<float> interleaved, mixed;
  size_t used = 0;  // Of `mixed`.
};

AudioStream::AudioStream(const std::string& name, int rate) : state_(std::make_unique<State>(name)) {
  if (rate == source_rate()) return;
  soxr_error_t failure = nullptr;
  state_->resampler.reset(soxr_create(source_rate(), rate, 1, &failure, nullptr, nullptr, nullptr));
  CheckResampler(failure);
}

AudioStream::~AudioStream() = default;

int AudioStream::source_rate() const { return state_->file.rate(); }
double AudioStream::stated_seconds() const {
  return static_cast<double>(state_->file.stated_length()) / source_rate();
}

bool AudioStream::Append(std::vector<float>& signal) {
  constexpr size_t kBlock = 1 << 14;
  State& s = *state_;
  if (s.used == s.mixed.size()) {
    s.interleaved.clear();
    s.used = 0;
    s.file.AppendBlock(s.interleaved);
    s.encoded.Release(s.file.place());
    const Matrix mixed =
        SelectChannel(FromInterleaved(s.file.rate(), s.file.channels(), s.interleaved), -1).samples;
    s.mixed.assign(mixed.values().begin(), mixed.values().end());
  }
  const bool ended = s.mixed.empty();
  if (!s.resampler) {
    signal.insert(signal.end(), s.mixed.begin(), s.mixed.end());
    s.used = s.mixed.size();
    return !ended;
  }
  // Null input makes the resampler give up what it has held back.
  const size_t have = signal.size();
  size_t taken = 0, given = 0;
  signal.resize(have + kBlock);
  CheckResampler(soxr_process(s.resampler.get(), ended ? nullptr : &s.mixed[s.used], s.mixed.size() - s.used,
                              &taken, &signal[have], kBlock, &given));
  signal.resize(have + given);
  s.used += taken;
  return !ended || given > 0;
}

}  // namespace jebena

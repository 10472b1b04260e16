#include "feat/live_audio.h"

#include <fcntl.h>
#include <poll.h>
#include <sndfile.h>
#include <unistd.h>

#include "feat/audio.h"
#include "feat/audio_stream.h"

namespace jebena {

LiveAudio::LiveAudio(const std::string& name, int raw_rate)
    : descriptor_(name == "-" ? dup(STDIN_FILENO) : open(name.c_str(), O_RDONLY | O_CLOEXEC)),
      file_(nullptr, sf_close) {
  if (!descriptor_.is_open()) FailWithErrno("cannot open it");
  SF_INFO info = {};
  if (raw_rate != 0) {
    CheckSampleRate(raw_rate);
    info.samplerate = raw_rate, info.channels = 1,
    info.format = SF_FORMAT_RAW | SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE;
  }
  // It closes its descriptor if it fails.
  file_.reset(sf_open_fd(dup(descriptor_.number()), SFM_READ, &info, SF_TRUE));
  if (!file_)
    Fail("this is no WAV stream; for raw 16-bit samples give --rate, and pipe other formats through ffmpeg");
  // A recorder cannot know the length when it writes the header, and some put 0: the rest is then samples.
  if (info.frames == 0 && !info.seekable) {
    info.format = SF_FORMAT_RAW | (info.format & SF_FORMAT_SUBMASK) | SF_ENDIAN_LITTLE;
    file_.reset(sf_open_fd(dup(descriptor_.number()), SFM_READ, &info, SF_TRUE));
    if (!file_) Fail("cannot read the audio: {}", sf_strerror(nullptr));
  }
  rate_ = info.samplerate, channels_ = info.channels;
  CheckSampleRate(rate_);
}

std::vector<float> LiveAudio::Read(int count) {
  std::vector<float> interleaved(static_cast<size_t>(count) * channels_);
  interleaved.resize(sf_readf_float(file_.get(), interleaved.data(), count) * channels_);
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) Fail("cannot read the audio: {}", sf_strerror(file_.get()));
  for (float& sample : interleaved) sample *= 32768;
  const Matrix mixed = SelectChannel(FromInterleaved(rate_, channels_, interleaved), -1).samples;
  return {mixed.values().begin(), mixed.values().end()};
}

bool LiveAudio::IsWaiting() const {
  pollfd wish = {descriptor_.number(), POLLIN, 0};
  return poll(&wish, 1, 0) > 0;
}

}  // namespace jebena

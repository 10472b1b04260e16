// The formats that hold plain samples, and FLAC.
#include <sndfile.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "feat/audio_decoder.h"

namespace jebena {
namespace {

class SndfileDecoder final : public AudioDecoder {
 public:
  explicit SndfileDecoder(std::string_view bytes) : bytes_(bytes) {
    OpenPart(0);
    rate = info_.samplerate, channels = info_.channels;
    stated_length = PartLength();
  }

  // It would guess the length of MPEG audio in a WAV file, and stop there.
  bool IsFit() const {
    constexpr int kMpegLayer1 = 0x80, kMpegLayer3 = 0x82;
    const int encoding = info_.format & SF_FORMAT_SUBMASK;
    return file_ && (encoding < kMpegLayer1 || encoding > kMpegLayer3);
  }

  bool AppendBlock(std::vector<float>& samples) override {
    if (ended_ && !OpenNextPart()) return false;
    const int64_t stated = PartLength();
    const int64_t block =
        std::min<int64_t>(std::max(1, (1 << 14) / channels), stated > 0 ? stated - position_ : INT64_MAX);
    const size_t have = samples.size();
    samples.resize(have + block * channels);
    const sf_count_t got = sf_readf_float(file_.get(), samples.data() + have, block);
    samples.resize(have + got * channels);
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR)
      Fail("the audio is damaged or cut short: {}", sf_strerror(file_.get()));
    position_ += got;
    ended_ = got < block || position_ == stated;
    if (ended_ && position_ < stated)
      Fail("the audio is cut short: its header promises {} samples, but it holds {}", stated, position_);
    return got > 0;
  }

  bool Seek(int64_t sample) override {
    position_ = sample;
    ended_ = false;
    return part_ == 0 && (stated_length == 0 || sample < stated_length) &&
           sf_seek(file_.get(), sample, SEEK_SET) == sample;
  }

 private:
  int64_t PartLength() const { return info_.frames == SF_COUNT_MAX ? 0 : info_.frames; }

  void OpenPart(size_t start) {
    SF_VIRTUAL_IO access{Size, Move, Read, nullptr, Tell};
    file_.reset();
    place = part_ = start;
    info_ = {};
    position_ = 0;
    file_.reset(sf_open_virtual(&access, SFM_READ, &info_, this));
  }

  // FLAC files that were joined: the next begins within what the decoder has read ahead, or after that.
  bool OpenNextPart() {
    constexpr size_t kReadAhead = 1 << 18;
    if (!bytes_.starts_with("fLaC")) return false;
    for (size_t next = std::max(place, part_ + kReadAhead) - kReadAhead;
         (next = bytes_.find("fLaC", next + 1)) != bytes_.npos;) {
      // The first block's length is fixed.
      if (next + 8 > bytes_.size() || bytes_.substr(next + 5, 3) != std::string_view("\0\0\x22", 3)) continue;
      OpenPart(next);
      if (!file_ || info_.samplerate != rate || info_.channels != channels)
        Fail("FLAC files of different kinds have been joined; join them with an audio program");
      return true;
    }
    return false;
  }

  static SndfileDecoder& Of(void* self) { return *static_cast<SndfileDecoder*>(self); }
  static sf_count_t Size(void* self) { return std::ssize(Of(self).bytes_.substr(Of(self).part_)); }
  static sf_count_t Tell(void* self) { return static_cast<sf_count_t>(Of(self).place - Of(self).part_); }
  static sf_count_t Move(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? Tell(self) : Size(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    Of(self).place = Of(self).part_ + base + offset;
    return Tell(self);
  }
  static sf_count_t Read(void* target, sf_count_t count, void* self) {
    count = std::min(count, Size(self) - Tell(self));
    if (count <= 0) return 0;
    std::memcpy(target, Of(self).bytes_.data() + Of(self).place, count);
    Of(self).place += count;
    return count;
  }

  std::string_view bytes_;
  size_t part_ = 0;  // Where the file that is open begins.
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  int64_t position_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> OpenWithSndfile(std::string_view bytes) {
  if (bytes.starts_with("ID3") || bytes.starts_with('\xff') || bytes.starts_with("OggS")) return nullptr;
  auto decoder = std::make_unique<SndfileDecoder>(bytes);
  return decoder->IsFit() ? std::move(decoder) : nullptr;
}

}  // namespace jebena

#include "feat/sound_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/module.h"
#include "feat/containers.h"

namespace jebena {

SoundFile::SoundFile(std::span<char> bytes) : bytes_(bytes) {
  if (bytes.empty()) Fail("the file is empty");
  Open();
  can_seek_ = seeks_ = !IsJoinedOgg({bytes.data(), bytes.size()});
  if (rate() < kLeastRate || rate() > kMostRate)
    Fail("the header gives a rate of {} Hz, and only {} to {} are read; mend it", rate(), kLeastRate,
         kMostRate);
}

void SoundFile::Open() {
  CheckContainerLength(bytes_);
  const std::string_view bytes(bytes_.data(), bytes_.size());
  ahead_.clear();
  position_ = 0;
  decoder_ = OpenWithSndfile(bytes);
  if (decoder_) return;
  static const auto kOpen =
      reinterpret_cast<decltype(&JebenaOpenWithFfmpeg)>(SymbolOfModule("ffmpeg", "JebenaOpenWithFfmpeg"));
  kOpen(bytes, decoder_);
}

bool SoundFile::AppendBlock(std::vector<float>& samples) {
  constexpr float kFullScale = 32768;
  const size_t have = samples.size();
  if (!decoder_->AppendBlock(samples)) return false;
  bool finite = true;
  for (float& sample : std::span(samples).subspan(have)) finite &= std::isfinite(sample *= kFullScale);
  if (!finite) Fail("the audio has samples that are not finite");
  return true;
}

std::vector<float> SoundFile::ReadRange(int64_t begin, int64_t end) {
  // After a seek has failed, the decoder goes on from where it is, as long as that is the way.
  if (seeks_ || (can_seek_ && begin < position_)) {
    ahead_.clear();
    position_ = begin;
    seeks_ = decoder_->Seek(begin);
    if (!seeks_) Open();
  }
  if (begin < position_) Open();
  const auto held = [&] { return std::ssize(ahead_) / channels(); };
  for (bool more = true; more;) {
    more = position_ + held() < end && AppendBlock(ahead_);
    const int64_t early = std::min(begin - position_, held());
    ahead_.erase(ahead_.begin(), ahead_.begin() + early * channels());
    position_ += early;
    if (ahead_.size() > INT32_MAX) Fail("the segment has more than 2^31 samples; cut it into parts");
  }
  return {ahead_.begin(), ahead_.begin() + std::min(end - position_, held()) * channels()};
}

}  // namespace jebena

#include "letters/clips.h"

#include <sys/stat.h>

#include <ctime>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "feat/audio_source.h"
#include "feat/perturbation.h"

namespace jebena {

std::vector<Clip> ClipsOf(const DataDir& data, const std::string& folder) {
  if (!data.Has("wav.scp"))
    Fail("{} has no wav.scp; letter models compute their own features from audio", folder);
  std::vector<Clip> clips;
  for (const auto& [id, speaker] : data.utt2spk()) {
    clips.push_back({id, data.files.at("wav.scp").at(data.IdOf(id, KeyKind::kRecording)),
                     data.Has("segments") ? data.files.at("segments").at(id) : ""});
  }
  return clips;
}

std::vector<Clip> ImagesOf(const DataDir& data, const std::string& folder) {
  if (!data.Has("images.scp"))
    Fail("{} has no images.scp, and the model reads images; import-images makes one", folder);
  std::vector<Clip> clips;
  for (const auto& [id, place] : data.files.at("images.scp")) clips.push_back({id, place, ""});
  return clips;
}

std::optional<ContentHash> StampOf(const std::vector<Clip>& clips) {
  constexpr int kCoarsestTick = 2;
  const std::time_t settled = std::time(nullptr) - kCoarsestTick;
  ContentHash stamp;
  for (const Clip& clip : clips) {
    struct stat file {};
    if (stat(clip.place.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_ctime > settled)
      return std::nullopt;
    stamp = stamp.With(clip.place).With(clip.segment).With(StampOfFile(clip.place));
  }
  return stamp;
}

void ClipReader::Open(const std::string& place) {
  if (place == place_) return;
  place_.clear();
  audio_.reset();
  std::error_code not_a_file;
  if (std::filesystem::is_regular_file(place, not_a_file)) {
    bytes_ = ReadFile(place);
    hash_ = ContentHash().With(bytes_);
  } else {
    audio_ = LoadAudio(place);
    const std::span<const float> samples = audio_->samples.values();
    hash_ = ContentHash()
                .With(fmt::format("{} Hz, {} channels", audio_->rate, audio_->samples.rows()))
                .With({reinterpret_cast<const char*>(samples.data()), samples.size_bytes()});
  }
  place_ = place;
}

ContentHash ClipReader::HashOf(const Clip& clip) {
  if (clip.segment.empty()) return Open(clip.place), hash_.With("");
  const std::string stamp = StampOfFile(clip.place), name = stamp + clip.place;
  if (!hashes_.contains(name)) {
    if (stamp.empty()) Open(clip.place);
    const ContentHash hash = stamp.empty() ? hash_ : HashOfFile(clip.place);
    hashes_[name] = hash;
  }
  return hashes_.at(name).With(SplitFirstWord(clip.segment).second);
}

Audio ClipReader::AudioOf(const Clip& clip) {
  if (!clip.segment.empty())
    return segments_.Read(clip.place, Segment::Parse(clip.segment, AudioSourceOptions().max_overshoot));
  Open(clip.place);
  if (!audio_) audio_ = InContext(clip.place, [&] { return DecodeAudio(bytes_); });
  return *audio_;
}

}  // namespace jebena

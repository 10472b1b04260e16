#include "check/survey.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/text.h"
#include "data/import_rows.h"
#include "data/sentences.h"
#include "feat/audio_shape.h"
#include "image/image.h"

namespace jebena {
namespace {

constexpr double kFrameSeconds = 0.025, kMostOvershoot = 0.5;
// Both a chain model and a GMM need this long for each phone. The fastest speech takes about 50 ms a letter.
constexpr double kLeastSecondsPerLetter = 0.03;

struct Recording {
  std::string fault;
  AudioShape shape;
  uint64_t identity = 0;
  bool silent = false;
  int width = 0, height = 0;  // Of an image, which has no other shape.
};

uint64_t IdentityOf(std::span<const float> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

bool IsConstant(std::span<const float> values) {
  return std::ranges::all_of(values, [&](float value) { return value == values[0]; });
}

Recording Listen(const std::string& place, bool headers_only) {
  const AudioShape shape = MeasureAudio(place, headers_only);
  return {"", shape, shape.identity, shape.is_constant};
}

Recording LookAt(const std::string& place) {
  const Image image = LoadImage(place);
  const std::span<const float> pixels = image.pixels.values();
  return {"", {}, IdentityOf(pixels), IsConstant(pixels), image.width(), image.height()};
}

std::map<std::string, Recording> OpenAll(const KeyedLines& places, bool images, bool headers_only,
                                         ThreadPool& pool) {
  std::map<std::string, Recording> recordings;
  std::vector<std::pair<const std::string*, Recording*>> tasks;
  for (const auto& [id, place] : places) tasks.emplace_back(&place, &recordings[id]);
  Progress progress(images ? "images" : "recordings", std::ssize(tasks));
  std::mutex mutex;
  pool.Run(static_cast<int>(tasks.size()), [&](int task, int) {
    const auto [place, recording] = tasks[task];
    try {
      *recording = images ? LookAt(*place) : Listen(*place, headers_only);
    } catch (const Error& error) {
      recording->fault = error.what();
    }
    const std::lock_guard lock(mutex);
    progress.Advance();
  });
  return recordings;
}

// The fields are those of the segments file after the utterance's id.
void CutToSegment(const std::vector<std::string>& fields, int channels, SurveyedUtterance& utterance) {
  const double whole = utterance.seconds, start = Parse<double>(fields[1]), end = Parse<double>(fields[2]);
  if (start >= whole || end > whole + kMostOvershoot)
    Fail("the segment runs from {} to {} s, but the recording '{}' lasts {:.3f} s", start, end, fields[0],
         whole);
  const int channel = fields.size() > 3 ? Parse<int>(fields[3]) : -1;
  if (channel < -1 || channel >= channels)
    Fail("there is no channel {}: the audio has {}, counted from 0", channel, channels);
  utterance.seconds = (end == -1 ? whole : std::min(end, whole)) - start;
  utterance.mixed &= channel == -1;
  if (utterance.seconds < whole || channel != -1)
    utterance.identity ^= Random(channel, fmt::format("{} {}", start, end)).Bits();
}

SurveyedUtterance Measure(const DataDir& data, const std::string& id, const Recording& recording) {
  if (!recording.fault.empty()) Fail("{}", recording.fault);
  const AudioShape& shape = recording.shape;
  SurveyedUtterance utterance{id,
                              data.files.at("text").at(id),
                              data.utt2spk().at(id),
                              shape.seconds,
                              shape.rate,
                              shape.channels > 1,
                              recording.identity,
                              recording.width,
                              recording.height};
  if (utterance.width > 0) return utterance;
  if (data.Has("segments"))
    CutToSegment(SplitWords(data.files.at("segments").at(id)), shape.channels, utterance);
  if (utterance.seconds < kFrameSeconds)
    Fail("the audio lasts {:.4f} s, which is less than one frame", utterance.seconds);
  return utterance;
}

// Empty if it is fit.
std::string WhyUnfit(const SurveyedUtterance& utterance, bool silent) {
  if (utterance.text.empty()) return "the transcript is empty";
  if (utterance.width > 0) return silent ? "the image is blank: all its pixels are the same" : "";
  if (silent) return "the audio is silent: all its samples are the same";
  int64_t letters = 0;
  for (const std::string& word : SplitWords(utterance.text))
    letters += IsTag(word) ? 1 : std::ssize(WholeLetters(word));
  if (static_cast<double>(letters) * kLeastSecondsPerLetter <= utterance.seconds) return "";
  return fmt::format("the transcript is too long for its audio: {} letters in {:.2f} s", letters,
                     utterance.seconds);
}

}  // namespace

Survey::Survey(const ImportedData& set, bool for_training, bool headers_only, ThreadPool& pool) {
  if (set.size() == 0) return;
  const DataDir& data = set.data;
  of_images = data.Has("images.scp");
  const std::map<std::string, Recording> recordings =
      OpenAll(data.files.at(of_images ? "images.scp" : "wav.scp"), of_images, headers_only, pool);
  for (const auto& [id, speaker] : data.utt2spk()) {
    const Recording& recording = recordings.at(data.IdOf(id, KeyKind::kRecording));
    try {
      SurveyedUtterance utterance = Measure(data, id, recording);
      const std::string cause = for_training ? WhyUnfit(utterance, recording.silent) : "";
      if (cause.empty()) {
        usable.push_back(std::move(utterance));
      } else {
        unfit[id] = cause;
      }
    } catch (const Error& error) {
      bad[id] = error.what();
    }
  }
  for (const SurveyedUtterance& utterance : usable) {
    seconds += utterance.seconds;
    seconds_by_rate[utterance.rate] += utterance.seconds;
    for (const std::string& word : SplitWords(utterance.text)) ++words[word];
  }
  for (const auto& [word, count] : words) {
    if (IsTag(word)) continue;
    for (const std::string& letter : WholeLetters(word)) letters[letter] += count;
  }
}

UnusedAudio::UnusedAudio(const std::vector<const DataDir*>& sets, ThreadPool& pool) {
  namespace fs = std::filesystem;
  // By their stems, so that a copy in another format does not count.
  std::map<fs::path, IdSet> seen;
  std::error_code failure;
  for (const DataDir* data : sets) {
    for (const auto& [id, place] : data->files.at("wav.scp")) {
      if (fs::is_regular_file(place, failure))
        seen[fs::canonical(fs::absolute(place).parent_path())].insert(fs::path(place).stem());
    }
  }
  std::vector<std::string> unused;
  for (auto& [folder, stems] : seen) {
    for (const fs::path& path : fs::directory_iterator(folder, failure)) {
      if (imports::HasAudioEnding(path) && fs::is_regular_file(path, failure) &&
          stems.insert(path.stem()).second)
        unused.push_back(path);
    }
  }
  std::ranges::sort(unused);
  count = std::ssize(unused);
  constexpr int64_t kMostMeasured = 500;
  const int64_t measured = std::min(count, kMostMeasured);
  KeyedLines sample;
  for (int64_t i = 0; i < measured; ++i) sample[std::to_string(i)] = unused[i * count / measured];
  for (const auto& [number, recording] : OpenAll(sample, false, true, pool))
    seconds += recording.shape.seconds * static_cast<double>(count) / static_cast<double>(measured);
}

}  // namespace jebena

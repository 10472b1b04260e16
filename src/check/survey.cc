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
#include "feat/segment_reader.h"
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

// Returns its seconds. Throws unless it lies in the recording.
double SecondsOf(const Segment& segment, const AudioShape& whole) {
  if (segment.start >= whole.seconds || segment.end > whole.seconds + kMostOvershoot)
    Fail("the segment runs from {} to {} s, but the recording '{}' lasts {:.3f} s", segment.start,
         segment.end, segment.recording, whole.seconds);
  if (const int channel = segment.channel.value_or(-1); channel < -1 || channel >= whole.channels)
    Fail("there is no channel {}: the audio has {}, counted from 0", channel, whole.channels);
  return (segment.end == -1 ? whole.seconds : std::min(segment.end, whole.seconds)) - segment.start;
}

// Decodes only what the segment covers, so the time follows the speech and not the recording.
Recording ListenToPart(const std::string& place, Recording recording, const std::string& line,
                       SegmentReader* reader) {
  const Segment segment = Segment::Parse(line, kMostOvershoot);
  const double seconds = SecondsOf(segment, recording.shape);
  const int channel = segment.channel.value_or(-1);
  if (seconds >= recording.shape.seconds && channel == -1)
    return reader != nullptr ? Listen(place, false) : recording;
  recording.shape.seconds = seconds;
  if (channel != -1) recording.shape.channels = 1;
  recording.identity ^= Random(channel, fmt::format("{} {}", segment.start, segment.end)).Bits();
  if (reader == nullptr || seconds < kFrameSeconds) return recording;
  const Audio part = reader->Read(place, segment);
  return {"", recording.shape, IdentityOf(part.samples.values()), IsConstant(part.samples.values())};
}

Recording LookAt(const std::string& place) {
  const Image image = LoadImage(place);
  const std::span<const float> pixels = image.pixels.values();
  return {"", {}, IdentityOf(pixels), IsConstant(pixels), image.width(), image.height()};
}

Recording OrFault(FunctionRef<Recording()> open) {
  try {
    return open();
  } catch (const Error& error) {
    return {error.what(), {}};
  }
}

// By utterance.
std::map<std::string, Recording> OpenAll(const DataDir& data, bool images, bool headers_only,
                                         ThreadPool& pool) {
  const KeyedLines& places = data.files.at(images ? "images.scp" : "wav.scp");
  const bool by_parts = data.Has("segments");
  std::map<std::string, Recording> found;
  std::map<std::string, std::vector<std::string>> by_recording;
  for (const auto& [id, speaker] : data.utt2spk()) {
    by_recording[data.IdOf(id, KeyKind::kRecording)].push_back(id);
    found[id] = {};
  }
  const std::vector<std::pair<std::string, std::vector<std::string>>> tasks(by_recording.begin(),
                                                                            by_recording.end());
  Progress progress(images ? "images" : "recordings", std::ssize(tasks));
  std::mutex mutex;
  pool.Run(static_cast<int>(tasks.size()), [&](int task, int) {
    const std::string& place = places.at(tasks[task].first);
    const Recording whole =
        OrFault([&] { return images ? LookAt(place) : Listen(place, headers_only || by_parts); });
    SegmentReader reader;
    for (const std::string& id : tasks[task].second) {
      found.at(id) = !by_parts || !whole.fault.empty() ? whole : OrFault([&] {
        return ListenToPart(place, whole, data.files.at("segments").at(id), headers_only ? nullptr : &reader);
      });
    }
    const std::lock_guard lock(mutex);
    progress.Advance();
  });
  return found;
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
  const std::map<std::string, Recording> recordings = OpenAll(data, of_images, headers_only, pool);
  for (const auto& [id, speaker] : data.utt2spk()) {
    const Recording& recording = recordings.at(id);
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
  std::vector<double> lengths(measured);
  pool.Run(static_cast<int>(measured), [&](int i, int) {
    lengths[i] = OrFault([&] { return Listen(unused[i * count / measured], true); }).shape.seconds;
  });
  for (const double length : lengths)
    seconds += length * static_cast<double>(count) / static_cast<double>(measured);
}

}  // namespace jebena

#include "check/survey.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/text.h"
#include "data/sentences.h"
#include "feat/audio_shape.h"
#include "feat/perturbation.h"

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
};

Recording Listen(const std::string& place, bool headers_only) {
  const std::hash<std::string_view> hash;
  if (const auto shape = headers_only ? ReadAudioShape(place) : std::nullopt)
    return {"", *shape, hash(place)};
  try {
    const Audio audio = LoadAudio(place);
    const std::span<const float> samples = audio.samples.values();
    return {"",
            {audio.rate, audio.samples.rows(), audio.Seconds()},
            hash({reinterpret_cast<const char*>(samples.data()), samples.size_bytes()}),
            std::ranges::all_of(samples, [&](float sample) { return sample == samples[0]; })};
  } catch (const Error& error) {
    return {error.what(), {}};
  }
}

std::map<std::string, Recording> ListenToAll(const KeyedLines& places, bool headers_only, ThreadPool& pool) {
  std::map<std::string, Recording> recordings;
  std::vector<std::pair<const std::string*, Recording*>> tasks;
  for (const auto& [id, place] : places) tasks.emplace_back(&place, &recordings[id]);
  Progress progress("recordings", std::ssize(tasks));
  std::mutex mutex;
  pool.Run(static_cast<int>(tasks.size()), [&](int task, int) {
    *tasks[task].second = Listen(*tasks[task].first, headers_only);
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
  SurveyedUtterance utterance{id,         data.files.at("text").at(id), data.utt2spk().at(id), shape.seconds,
                              shape.rate, shape.channels > 1,           recording.identity};
  if (data.Has("segments"))
    CutToSegment(SplitWords(data.files.at("segments").at(id)), shape.channels, utterance);
  if (utterance.seconds < kFrameSeconds)
    Fail("the audio lasts {:.4f} s, which is less than one frame", utterance.seconds);
  return utterance;
}

// Empty if it is fit.
std::string WhyUnfit(const SurveyedUtterance& utterance, bool silent) {
  if (utterance.text.empty()) return "the transcript is empty";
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
  const std::map<std::string, Recording> recordings =
      ListenToAll(data.files.at("wav.scp"), headers_only, pool);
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

}  // namespace jebena

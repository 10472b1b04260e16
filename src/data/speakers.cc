#include "data/speakers.h"

#include "base/error.h"
#include "base/text.h"

namespace jebena {

DataDir DivideSpeakers(DataDir data, const SpeakerLimits& limits) {
  if (limits.utterances <= 0 && limits.seconds <= 0) Fail("give --utts-per-spk-max or --seconds-per-spk-max");
  if (limits.seconds > 0 && !data.Has("utt2dur"))
    Fail("--seconds-per-spk-max needs utt2dur; compute features first");
  KeyedLines& utt2spk = data.files.at("utt2spk");
  if (!limits.within_speakers) {
    for (auto& entry : utt2spk) entry.second = "speaker";
  }
  for (const auto& [speaker, list] : SpeakersToUtterances(utt2spk)) {
    const std::vector<std::string> utterances = SplitWords(list);
    std::vector<int> parts;
    int part = 1, count = 0;
    double seconds = 0;
    for (const std::string& utterance : utterances) {
      parts.push_back(part);
      if (limits.seconds > 0) seconds += Parse<double>(data.files.at("utt2dur").at(utterance));
      if (++count == limits.utterances || (limits.seconds > 0 && seconds >= limits.seconds)) {
        ++part;
        seconds = count = 0;
      }
    }
    const size_t digits = std::to_string(parts.back()).size();
    for (size_t i = 0; i < parts.size(); ++i) {
      utt2spk[utterances[i]] = fmt::format("{}-{:0{}}", speaker, parts[i], digits);
    }
  }
  for (const DataFile& file : DataFiles()) {
    if (file.keys == KeyKind::kSpeaker) data.files.erase(file.name);
  }
  return data;
}

}  // namespace jebena

#include "data/selection.h"

#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/random.h"
#include "base/text.h"

namespace jebena {
namespace {

std::vector<std::string> SortedIds(const DataDir& data, KeyKind kind) {
  const IdSet ids = data.Ids(kind);
  return {ids.begin(), ids.end()};
}

void TakeSpread(const std::vector<std::string>& ids, size_t count, IdSet& chosen) {
  count = std::min(count, ids.size());
  for (size_t i = 0; i < count; ++i) chosen.insert(ids[(2 * i + 1) * ids.size() / (2 * count)]);
}

void SortByLength(const DataDir& data, std::vector<std::string>& utterances) {
  const char* name = data.Has("utt2num_frames") ? "utt2num_frames" : "utt2dur";
  if (!data.Has(name)) Fail("the shortest utterances are known only from utt2num_frames or utt2dur");
  std::vector<std::pair<double, std::string>> lengths;
  for (const auto& [utterance, length] : data.files.at(name))
    lengths.emplace_back(Parse<double>(length), utterance);
  std::ranges::sort(lengths);
  std::ranges::transform(lengths, utterances.begin(), &std::pair<double, std::string>::second);
}

IdSet WholeSpeakers(const DataDir& data, size_t count) {
  const KeyedLines spk2utt = SpeakersToUtterances(data.utt2spk());
  std::vector<std::string> speakers = SortedIds(data, KeyKind::kSpeaker);
  Random(0, "subset").Shuffle(speakers);
  IdSet chosen;
  for (auto speaker = speakers.begin(); speaker != speakers.end() && chosen.size() < count; ++speaker) {
    for (const std::string& utterance : SplitWords(spk2utt.at(*speaker))) chosen.insert(utterance);
  }
  return chosen;
}

template <class Test>
IdSet UtterancesWhere(const DataDir& data, const Test& test) {
  IdSet chosen = data.Ids(KeyKind::kUtterance);
  std::erase_if(chosen, [&](const std::string& utterance) { return !test(utterance); });
  return chosen;
}

}  // namespace

std::vector<IdSet> SplitUtterances(const DataDir& data, int parts) {
  if (parts < 1 || parts > data.size()) {
    Fail("cannot share {} utterances among {} jobs; give --nj from 1 to {}", data.size(), parts, data.size());
  }
  std::vector<IdSet> ranges(parts);
  int64_t place = 0;
  for (const auto& [utterance, speaker] : data.utt2spk())
    ranges[place++ * parts / data.size()].insert(utterance);
  return ranges;
}

std::vector<IdSet> SplitSpeakers(const DataDir& data, int parts) {
  const KeyedLines spk2utt = SpeakersToUtterances(data.utt2spk());
  auto speakers_left = std::ssize(spk2utt);
  if (parts < 1 || parts > speakers_left) {
    Fail("cannot share {0} speakers among {1} jobs; give --nj from 1 to {0}", speakers_left, parts);
  }
  std::vector<IdSet> ranges(parts);
  int64_t part = 0, placed = 0;
  for (const auto& [speaker, list] : spk2utt) {
    const std::vector<std::string> utterances = SplitWords(list);
    // A speaker goes where its middle lies, unless that would leave a part empty.
    const bool beyond = (2 * placed + std::ssize(utterances)) * parts >= 2 * (part + 1) * data.size();
    if (!ranges[part].empty() && (beyond || speakers_left < parts - part)) ++part;
    ranges[part].insert(utterances.begin(), utterances.end());
    placed += std::ssize(utterances);
    --speakers_left;
  }
  return ranges;
}

IdSet ChooseUtterances(const DataDir& data, const std::string& rule, int count) {
  if (count < 1) Fail("a subset needs at least one utterance, not {}", count);
  count = std::min(count, data.size());
  std::vector<std::string> utterances = SortedIds(data, KeyKind::kUtterance);
  if (rule == "shortest") SortByLength(data, utterances);
  if (rule == "first" || rule == "shortest") return {utterances.begin(), utterances.begin() + count};
  if (rule == "last") return {utterances.end() - count, utterances.end()};
  if (rule == "speakers") return WholeSpeakers(data, count);
  IdSet chosen;
  if (rule == "spread") {
    TakeSpread(utterances, count, chosen);
  } else if (rule == "per-spk") {
    for (const auto& [speaker, list] : SpeakersToUtterances(data.utt2spk())) {
      TakeSpread(SplitWords(list), count, chosen);
    }
  } else {
    Fail("the rule must be spread, first, last, shortest, per-spk or speakers, not '{}'", rule);
  }
  return chosen;
}

IdSet ListedUtterances(const DataDir& data, const std::string& list, KeyKind kind) {
  IdSet listed;
  ForEachLine(list, [&](const std::string& line) { listed.insert(SplitFirstWord(line).first); });
  return UtterancesWhere(data, [&](const std::string& id) { return listed.contains(data.IdOf(id, kind)); });
}

IdSet OtherUtterances(const DataDir& data, const IdSet& chosen) {
  return UtterancesWhere(data, [&](const std::string& id) { return !chosen.contains(id); });
}

IdSet CompleteUtterances(const DataDir& data) {
  return UtterancesWhere(data, [&](const std::string& id) {
    return std::ranges::all_of(DataFiles(), [&](const DataFile& file) {
      return !data.Has(file.name) || data.files.at(file.name).contains(data.IdOf(id, file.keys));
    });
  });
}

}  // namespace jebena

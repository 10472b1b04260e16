#include "data/hold_out.h"

#include <algorithm>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/random.h"

namespace jebena {
namespace {

// Utterances by the group that `name_of` gives them.
using Groups = std::map<std::string, std::vector<std::string>>;

Groups GroupUtterances(const DataDir& data, FunctionRef<std::string(const std::string&)> name_of) {
  Groups groups;
  for (const auto& [utterance, speaker] : data.utt2spk()) groups[name_of(utterance)].push_back(utterance);
  return groups;
}

// Each group's turn follows from its own name, so that more data leaves most of the choice as it was.
HeldOut TakeGroups(const Groups& groups, size_t wanted, size_t most, const char* noun) {
  std::map<std::pair<uint64_t, std::string>, const std::vector<std::string>*> turns;
  for (const auto& [name, members] : groups)
    turns[{Random(0, "test set").For(members[0]).Bits(), name}] = &members;
  HeldOut held;
  int count = 0;
  for (const auto& [turn, members] : turns) {
    if (held.utterances.size() >= wanted || held.utterances.size() + members->size() > most) continue;
    held.utterances.insert(members->begin(), members->end());
    ++count;
  }
  held.how = fmt::format("{} {}", count, noun);
  return held;
}

HeldOut Choose(const DataDir& data, size_t wanted, size_t most) {
  const size_t size = data.size();
  if (size < 2) Fail("one utterance cannot be both trained on and tested");
  const auto audio = [&](const std::string& id) {
    return data.files.at("wav.scp").at(data.IdOf(id, KeyKind::kRecording));
  };
  const std::pair<Groups, const char*> ways[] = {
      {GroupUtterances(data, [&](const std::string& id) { return data.utt2spk().at(id); }), "whole speakers"},
      {GroupUtterances(data,
                       [&](const std::string& id) { return audio(id).substr(0, audio(id).rfind('/')); }),
       "whole folders of audio, since no speakers are known that could be spared"},
      {GroupUtterances(data, audio), "recordings, since no speakers are known that could be spared"}};
  for (const auto& [groups, noun] : ways) {
    // Where each utterance is its own speaker, the speakers are not known.
    if (groups.size() == size && &groups != &ways[2].first) continue;
    HeldOut held = TakeGroups(groups, wanted, most, noun);
    if (2 * held.utterances.size() >= wanted) return held;
  }
  return TakeGroups(GroupUtterances(data, [](const std::string& id) { return id; }), wanted, most,
                    "utterances, since no whole speaker or recording could be spared");
}

}  // namespace

HeldOut ChooseTestSet(const DataDir& data) {
  const size_t size = data.size(), wanted = std::clamp<size_t>(size / 10, 1, 2000);
  return Choose(data, wanted, std::max(wanted, size / 3));
}

HeldOut ChooseTuningSet(const DataDir& data) {
  constexpr size_t kFewest = 40, kMost = 500;
  const size_t size = data.size();
  const size_t wanted = std::clamp<size_t>(size / 20, std::clamp<size_t>(size / 8, 1, kFewest), kMost);
  return Choose(data, wanted, wanted + wanted / 2);
}

}  // namespace jebena

#include "data/prompts.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/selection.h"

namespace jebena {

std::string NormalisePrompt(std::string_view text) {
  constexpr std::string_view kOpening = "[<(", kClosing = "]>)", kKeys = "0123456789*#";
  constexpr const char* kKeyNames[] = {"zero", "one",   "two",   "three", "four", "five",
                                       "six",  "seven", "eight", "nine",  "star", "pound"};
  std::string spoken;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    const size_t bracket = kOpening.find(text[i]), key = kKeys.find(text[i]);
    const size_t closed = bracket == kOpening.npos ? text.npos : text.find(kClosing[bracket], i);
    if (closed != text.npos) i = closed;
    if (key != kKeys.npos) {
      spoken += fmt::format(" {} ", kKeyNames[key]);
    } else {
      spoken += std::isalpha(c) != 0 || c == '\'' ? static_cast<char>(std::tolower(c)) : ' ';
    }
  }
  return Join(SplitWords(spoken), " ");
}

PromptSets ReadPrompts(const std::string& transcripts, const std::string& audio_folder) {
  constexpr int kTestPeriod = 10;
  const std::string folder = std::filesystem::absolute(audio_folder + "/").lexically_normal();
  PromptSets sets;
  DataDir all;
  KeyedLines& utt2spk = all.files["utt2spk"];
  ForEachLine(transcripts, [&](const std::string& line) {
    if (line.starts_with(';')) return;
    const size_t colon = line.find(':');
    std::string id(Trim(line.substr(0, colon)));
    if (colon == line.npos || SplitWords(id).size() != 1)
      Fail("expected 'name: words', found {}", Excerpt(line));
    const std::string audio = folder + id + ".wav", words = NormalisePrompt(line.substr(colon + 1));
    if (words.empty() || !FileExists(audio)) {
      ++(words.empty() ? sets.without_words : sets.without_audio);
      return;
    }
    std::ranges::replace(id, '/', '-');
    AddKeyedLine(all.files["text"], id, words);
    AddKeyedLine(all.files["wav.scp"], id, audio);
    utt2spk[id] = "allison";
  });
  if (all.size() < kTestPeriod)
    Fail("{} has audio for only {} of the prompts in {}", folder, all.size(), transcripts);

  IdSet test;
  int place = 0;
  for (const auto& [utterance, speaker] : utt2spk) {
    if (++place % kTestPeriod == 0) test.insert(utterance);
  }
  sets.test = all.Subset(test);
  sets.train = all.Subset(OtherUtterances(all, test));
  return sets;
}

}  // namespace jebena

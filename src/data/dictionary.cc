#include "data/dictionary.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {

Dictionary ReadDictionary(const std::string& path) {
  Dictionary dictionary;
  ForEachLine(path, [&](const std::string& line) {
    if (line.starts_with(";;;")) return;
    auto [word, rest] = SplitFirstWord(line);
    const size_t variant = word.rfind('(');
    if (variant != word.npos && variant > 0 && word.ends_with(')') &&
        TryParse<int>(word.substr(variant + 1, word.size() - variant - 2))) {
      word.resize(variant);
    }
    std::vector<std::string> phones = SplitWords(rest);
    phones.erase(std::ranges::find(phones, "#"), phones.end());
    if (phones.empty()) Fail("the word {} has no phones", Excerpt(word));
    dictionary[word].insert(Join(phones, " "));
  });
  if (dictionary.empty()) Fail("{} has no words", path);
  return dictionary;
}

IdSet RestrictDictionary(Dictionary& dictionary, const std::vector<std::string>& transcripts) {
  IdSet used;
  for (const std::string& path : transcripts) {
    for (const auto& [utterance, text] : ReadKeyedLines(path, DataFile::kWords)) {
      for (const std::string& word : SplitWords(text)) used.insert(word);
    }
  }
  std::erase_if(dictionary, [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(used, [&](const std::string& word) { return dictionary.contains(word); });
  if (used.size() > dictionary.size()) {
    Fail("the dictionary lacks {} of the transcripts' {} words, such as '{}'; are both in the same case?",
         used.size(), used.size() + dictionary.size(), *used.begin());
  }
  return used;
}

void WriteDictFolder(Dictionary dictionary, const std::string& folder) {
  dictionary["<UNK>"] = {"SIL"};
  std::string lexicon;
  KeyedLines phones;
  for (const auto& [word, pronunciations] : dictionary) {
    for (const std::string& pronunciation : pronunciations) {
      lexicon += fmt::format("{} {}\n", word, pronunciation);
      for (const std::string& phone : SplitWords(pronunciation)) phones.emplace(phone, "");
    }
  }
  phones.erase("SIL");
  MakeFolder(folder);
  WriteFile(folder + "/lexicon.txt", lexicon);
  WriteFile(folder + "/nonsilence_phones.txt", FormatKeyedLines(phones));
  WriteFile(folder + "/silence_phones.txt", "SIL\n");
  WriteFile(folder + "/optional_silence.txt", "SIL\n");
  WriteFile(folder + "/extra_questions.txt", "");
}

}  // namespace jebena

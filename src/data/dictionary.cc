#include "data/dictionary.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/word_pieces.h"
#include "data/sentences.h"

namespace jebena {
namespace {

using PhoneGroups = std::map<std::string, std::vector<std::string>>;

std::string OneGroupALine(const PhoneGroups& groups) {
  std::string text;
  for (const auto& [name, phones] : groups) text += Join(phones, " ") + "\n";
  return text;
}

// A whole number may be a phone, such as a tone, unless a tab follows it.
double TakeProbability(std::string& rest) {
  std::optional<double> probability;
  for (;;) {
    const auto [field, after] = SplitFirstWord(rest);
    const std::optional<double> number = TryParse<double>(field);
    if (!number || after.empty() || field.find_first_of("0123456789.") != 0) break;
    if (field.find_first_of(".eE") == field.npos && !(rest[field.size()] == '\t' && *number <= 1)) break;
    if (!probability && *number > 1) Fail("expected a probability, found {}", Excerpt(field));
    probability = probability.value_or(*number);
    rest = after;
  }
  // Those that were rounded to nothing.
  constexpr double kLeast = 0.001;
  return std::max(probability.value_or(1), kLeast);
}

}  // namespace

Dictionary ReadDictionary(const std::string& path) {
  Dictionary dictionary;
  ForEachLineOfWords(path, [&](const std::string& line) {
    if (line.starts_with(";;;")) return;
    auto [word, rest] = SplitFirstWord(line);
    const size_t variant = word.rfind('(');
    if (variant != word.npos && variant > 0 && word.ends_with(')') &&
        TryParse<int>(word.substr(variant + 1, word.size() - variant - 2))) {
      word.resize(variant);
    }
    const double probability = TakeProbability(rest);
    std::vector<std::string> phones = SplitWords(rest);
    phones.erase(std::ranges::find(phones, "#"), phones.end());
    if (phones.empty()) Fail("the word {} has no phones", Excerpt(word));
    dictionary[word].emplace(Join(phones, " "), probability);
  });
  if (dictionary.empty()) Fail("{} has no words", path);
  return dictionary;
}

IdSet RestrictDictionary(Dictionary& dictionary, const std::vector<std::string>& transcripts) {
  IdSet used;
  for (const std::string& path : transcripts) {
    for (const auto& [utterance, text] : ReadKeyedLines(path, DataFile::kTranscript)) {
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

Dictionary UpperCaseWords(const Dictionary& dictionary) {
  Dictionary upper;
  for (const auto& [word, pronunciations] : dictionary) {
    std::string spelling = word;
    for (char& c : spelling) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    upper[spelling].insert(pronunciations.begin(), pronunciations.end());
  }
  return upper;
}

Dictionary InSpokenForm(const Dictionary& dictionary, const std::string& language) {
  Dictionary spoken;
  for (const auto& [word, pronunciations] : dictionary) {
    const std::vector<std::string> words = SplitWords(SpokenForm(word, language));
    if (words.size() != 1) continue;
    // So that 'em does not lend its sounds to em.
    const bool is_other_word = FoldCase(words[0]).size() < FoldCase(word).size();
    if (is_other_word &&
        (dictionary.contains(words[0]) || dictionary.contains(InCapitals(words[0], language))))
      continue;
    spoken[words[0]].insert(pronunciations.begin(), pronunciations.end());
  }
  return spoken;
}

Dictionary SpellWords(const IdSet& spoken, const IdSet& more) {
  const auto phones_of = [](const std::string& word) {
    std::vector<std::string> phones = WholeLetters(std::string(WithoutMark(word)));
    for (std::string& phone : phones) phone = IsOrdinaryLetter(phone) ? phone : CodePoints(phone);
    return phones;
  };
  Dictionary dictionary;
  IdSet heard;
  for (const std::string& word : spoken) {
    const std::vector<std::string> phones = IsTag(word) ? std::vector<std::string>{"SPN"} : phones_of(word);
    if (phones.empty()) continue;
    heard.insert(phones.begin(), phones.end());
    dictionary[word] = {{Join(phones, " "), 1}};
  }
  for (const std::string& word : more) {
    const std::vector<std::string> phones = phones_of(word);
    const auto is_heard = [&](const std::string& phone) { return heard.contains(phone); };
    if (!phones.empty() && !IsTag(word) && std::ranges::all_of(phones, is_heard))
      dictionary[word] = {{Join(phones, " "), 1}};
  }
  return dictionary;
}

IdSet LettersAsPieces(const IdSet& words) {
  IdSet pieces;
  for (const std::string& word : words) {
    if (IsTag(word)) continue;
    for (const std::string& letter : WholeLetters(std::string(WithoutMark(word))))
      pieces.insert({letter, std::string(kContinuationMark) + letter});
  }
  return pieces;
}

void WriteDictFolder(Dictionary dictionary, const std::string& folder, const DictFolderOptions& options) {
  if (SplitWords(options.unknown_phone) != std::vector{options.unknown_phone}) {
    Fail("the unknown word needs one phone, not {}", Excerpt(options.unknown_phone));
  }
  dictionary["<UNK>"] = {{options.unknown_phone, 1}};
  std::string lexicon, weighted;
  bool has_probabilities = false;
  IdSet phones;
  for (const auto& [word, pronunciations] : dictionary) {
    for (const auto& [pronunciation, probability] : pronunciations) {
      weighted += fmt::format("{} {} {}\n", word, probability, pronunciation);
      has_probabilities |= probability != 1;
      lexicon += fmt::format("{} {}\n", word, pronunciation);
      for (const std::string& phone : SplitWords(pronunciation)) phones.insert(phone);
    }
  }
  const IdSet silences = {"SIL", options.unknown_phone};
  PhoneGroups by_sound, by_stress;
  for (const std::string& phone : phones) {
    if (silences.contains(phone)) continue;
    const bool stressed = options.group_stress && phone.back() >= '0' && phone.back() <= '9';
    const size_t cut = phone.size() - (stressed ? 1 : 0);
    by_sound[phone.substr(0, cut)].push_back(phone);
    if (stressed) by_stress[phone.substr(cut)].push_back(phone);
  }
  UpdateFolder(folder, {{"lexicon.txt", lexicon},
                        {"lexiconp.txt", has_probabilities ? std::optional(weighted) : std::nullopt},
                        {"nonsilence_phones.txt", OneGroupALine(by_sound)},
                        {"silence_phones.txt",
                         silences.size() == 1 ? "SIL\n" : "SIL\n" + options.unknown_phone + "\n"},
                        {"optional_silence.txt", "SIL\n"},
                        {"extra_questions.txt", OneGroupALine(by_stress)}});
}

}  // namespace jebena

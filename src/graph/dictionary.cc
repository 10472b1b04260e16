#include "graph/dictionary.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_set>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

using PhoneNames = std::unordered_set<std::string>;

Dictionary::PhoneSets ReadPhoneSets(const std::string& path, FunctionRef<void(const std::string&)> check) {
  Dictionary::PhoneSets sets;
  ForEachLineOfWords(path, [&](const std::string& line) {
    sets.push_back(SplitWords(line));
    for (const std::string& phone : sets.back()) check(phone);
  });
  return sets;
}

void CheckIsListed(const PhoneNames& phones, const std::string& phone) {
  if (phones.contains(phone)) return;
  Fail("the phone {} is in neither silence_phones.txt nor nonsilence_phones.txt; add it to one{}",
       Excerpt(phone),
       TryParse<double>(phone) ? ", or name the file lexiconp.txt if it has probabilities" : "");
}

// CMUdict writes a word's second pronunciation as WORD(2).
std::string WithoutVariantNumber(const std::string& word) {
  const size_t open = word.rfind('(');
  if (open == 0 || open == std::string::npos || !word.ends_with(')')) return word;
  return TryParse<int>(word.substr(open + 1, word.size() - open - 2)) ? word.substr(0, open) : word;
}

enum class Number { kProbability, kProperProbability, kFactor };

double ParseNumber(const std::string& field, Number kind) {
  const double value = TryParse<double>(field).value_or(0);
  const bool fits = kind == Number::kFactor        ? std::isfinite(value)
                    : kind == Number::kProbability ? value <= 1
                                                   : value < 1;
  if (value > 0 && fits) return value;
  constexpr const char* kExpected[] = {"a probability above 0 and at most 1",
                                       "a probability above 0 and below 1", "a factor above 0"};
  Fail("expected {} after the word, found {}", kExpected[static_cast<int>(kind)], Excerpt(field));
}

// A line has 0, 1 or 4 `numbers` between the word and its phones.
Pronunciation ParsePronunciation(const std::string& line, int numbers, const PhoneNames& phones) {
  const std::vector<std::string> fields = SplitWords(line);
  Pronunciation entry = {WithoutVariantNumber(fields[0]), {}};
  for (const char* reserved : {"<eps>", "<s>", "</s>", "#0"}) {
    if (entry.word == reserved)
      Fail("{} has a meaning of its own and cannot be a word; remove the line", reserved);
  }
  auto first = fields.begin() + 1;
  const auto take = [&](double& target, Number kind) {
    if (first != fields.end()) target = ParseNumber(*first++, kind);
  };
  if (numbers > 0) take(entry.probability, Number::kProbability);
  if (numbers > 1) {
    take(entry.silence.probability_after, Number::kProperProbability);
    take(entry.silence.factor_if_silence_before, Number::kFactor);
    take(entry.silence.factor_if_speech_before, Number::kFactor);
  }
  entry.phones.assign(first,
                      std::find_if(first, fields.end(), [](const auto& field) { return field[0] == '#'; }));
  if (entry.phones.empty()) Fail("the word {} has no phones", Excerpt(entry.word));
  for (const std::string& phone : entry.phones) CheckIsListed(phones, phone);
  return entry;
}

SilenceHabits ReadSentenceSilence(const std::string& path) {
  std::map<std::string, double> values;
  ForEachLineOfWords(path, [&](const std::string& line) {
    const auto [name, number] = SplitFirstWord(line);
    if (name == "overall") return;
    if (name != "<s>" && name != "</s>_s" && name != "</s>_n") {
      Fail("expected <s>, </s>_s, </s>_n or overall, found {}", Excerpt(name));
    }
    const double value = ParseNumber(number, name == "<s>" ? Number::kProperProbability : Number::kFactor);
    if (!values.emplace(name, value).second) Fail("{} is listed twice; keep one", name);
  });
  if (values.size() < 3) Fail("{} needs a line for each of <s>, </s>_s and </s>_n", path);
  return {values["<s>"], values["</s>_s"], values["</s>_n"]};
}

std::vector<Pronunciation> ReadLexicon(const std::string& path, int numbers, const PhoneNames& phones) {
  std::vector<Pronunciation> lexicon;
  ForEachLineOfWords(path, [&](const std::string& line) {
    if (!line.starts_with(";;;")) lexicon.push_back(ParsePronunciation(line, numbers, phones));
  });
  if (lexicon.empty()) Fail("{} has no words", path);

  // Of repeated entries, the most probable stays.
  std::ranges::sort(lexicon, [](const Pronunciation& a, const Pronunciation& b) {
    return std::tie(a.word, a.phones, b.probability) < std::tie(b.word, b.phones, a.probability);
  });
  const auto same = [](const auto& a, const auto& b) { return a.word == b.word && a.phones == b.phones; };
  lexicon.erase(std::unique(lexicon.begin(), lexicon.end(), same), lexicon.end());
  return lexicon;
}

}  // namespace

Dictionary Dictionary::FromFolder(const std::string& folder) {
  PhoneNames phones;
  const auto declare = [&](const std::string& phone) {
    if (phone == "<eps>" || phone[0] == '#') Fail("{} cannot be the name of a phone", Excerpt(phone));
    if (!phones.insert(phone).second) Fail("the phone {} is listed twice; keep one", Excerpt(phone));
  };
  Dictionary dictionary;
  dictionary.silence_phones = ReadPhoneSets(folder + "/silence_phones.txt", declare);

  const std::string optional_path = folder + "/optional_silence.txt";
  const PhoneSets optional = ReadPhoneSets(optional_path, [&](const std::string& phone) {
    if (!phones.contains(phone)) Fail("{} is not in silence_phones.txt", Excerpt(phone));
  });
  if (optional.size() != 1 || optional[0].size() != 1) Fail("{} must hold exactly one phone", optional_path);
  dictionary.optional_silence = optional[0][0];

  dictionary.nonsilence_phones = ReadPhoneSets(folder + "/nonsilence_phones.txt", declare);
  if (dictionary.nonsilence_phones.empty()) Fail("{}/nonsilence_phones.txt has no phones", folder);
  if (const std::string path = folder + "/extra_questions.txt"; FileExists(path)) {
    dictionary.extra_questions =
        ReadPhoneSets(path, [&](const std::string& phone) { CheckIsListed(phones, phone); });
  }
  if (const std::string path = folder + "/lexiconp_silprob.txt"; FileExists(path)) {
    dictionary.lexicon = ReadLexicon(path, 4, phones);
    dictionary.sentence_silence = ReadSentenceSilence(folder + "/silprob.txt");
  } else if (FileExists(folder + "/lexiconp.txt")) {
    dictionary.lexicon = ReadLexicon(folder + "/lexiconp.txt", 1, phones);
  } else {
    dictionary.lexicon = ReadLexicon(folder + "/lexicon.txt", 0, phones);
  }
  return dictionary;
}

}  // namespace jebena

#include "letter_search/vocabulary.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

bool IsMarker(const std::string& word) {
  return word == kSentenceStart || word == kSentenceEnd || word == "<unk>" || word == "<UNK>";
}

// Counts the items of a list that are of no use, and keeps the first few for a message.
class Misfits {
 public:
  void Add(const std::string& example, bool fits_in_other_case) {
    if (++count_ <= 4) examples_.push_back(example);
    in_other_case_ += fits_in_other_case;
  }

  int64_t count() const { return count_; }
  bool mostly_by_case() const { return 2 * in_other_case_ > count_; }
  std::string Examples() const { return Join(examples_, ", ") + (count_ > examples_.size() ? "..." : ""); }

 private:
  int64_t count_ = 0, in_other_case_ = 0;
  std::vector<std::string> examples_;
};

class VocabularyBuilder {
 public:
  explicit VocabularyBuilder(const Alphabet& alphabet) : alphabet_(alphabet) {
    for (int token = 0; token < alphabet.num_tokens(); ++token)
      folded_tokens_.insert(FoldCase(alphabet.Name(token)));
  }

  // With no names of tokens, the alphabet spells the word.
  void Add(const std::string& word, std::span<const std::string> names = {}) {
    if (IsMarker(word)) return;
    std::vector<std::string> unknown;
    std::vector<int> tokens;
    if (names.empty())
      tokens = alphabet_.Spell(Join(InScanOrder({ComposeAccents(word)}, alphabet_.order()), ""), &unknown);
    for (const std::string& name : names) {
      tokens.push_back(FindToken(name));
      if (tokens.back() < 0) unknown.push_back(name);
    }
    if (unknown.empty()) return AddSpelling(word, std::move(tokens));
    const auto is_of_case = [&](const std::string& name) { return folded_tokens_.contains(FoldCase(name)); };
    unspellable_.Add(Excerpt(word) + " needs " + Excerpt(unknown[0]),
                     std::ranges::all_of(unknown, is_of_case));
  }

  void AddSpelling(const std::string& word, std::vector<int> tokens) {
    while (!tokens.empty() && tokens.back() == alphabet_.separator()) tokens.pop_back();
    while (!tokens.empty() && tokens.front() == alphabet_.separator()) tokens.erase(tokens.begin());
    if (tokens.empty()) return unspellable_.Add(Excerpt(word), false);
    const auto [entry, is_new] = numbers_.emplace(word, vocabulary_.words.size());
    if (is_new) vocabulary_.words.push_back(word);
    vocabulary_.spellings.push_back({std::move(tokens), entry->second});
  }

  Vocabulary Finish(const std::string& name) && {
    std::vector<Vocabulary::Spelling>& spellings = vocabulary_.spellings;
    const int64_t total = std::ssize(spellings) + unspellable_.count();
    if (total == 0) Fail("{} has no words", name);
    if (unspellable_.count() > 0) {
      const std::string problem =
          fmt::format("the model's alphabet cannot spell {} of the {} words of {} ({})", unspellable_.count(),
                      total, name, unspellable_.Examples());
      if (2 * unspellable_.count() > total) {
        Fail("{}{}. The alphabet has {}", problem,
             unspellable_.mostly_by_case()
                 ? ", as they are in another case; convert the file's case, or give a lexicon that spells "
                   "each word, such as 'YES y e s'"
                 : "; give a lexicon that spells each word in the model's tokens",
             alphabet_.ToString());
      }
      Warn("{}; they are left out", problem);
    }
    std::ranges::sort(spellings);
    spellings.erase(std::unique(spellings.begin(), spellings.end()), spellings.end());
    return std::move(vocabulary_);
  }

 private:
  // A lexicon cannot hold a space, so it calls the separator by its name.
  int FindToken(const std::string& name) const {
    const int token = alphabet_.Find(ComposeAccents(name)), separator = alphabet_.separator();
    return token < 0 && separator >= 0 && name == alphabet_.Name(separator) ? separator : token;
  }

  const Alphabet& alphabet_;
  std::unordered_set<std::string> folded_tokens_;
  std::unordered_map<std::string, int> numbers_;
  Vocabulary vocabulary_;
  Misfits unspellable_;
};

// A scorer spells its words in label numbers. With the wrong alphabet they are not those of its n-grams.
Vocabulary VocabularyOfScorer(const LanguageModel& lm, const std::string& name, const Alphabet& alphabet) {
  VocabularyBuilder builder(alphabet);
  int64_t known = 0;
  for (const std::vector<int>& labels : lm.package->spellings) {
    if (labels.size() < 2 || labels.back() != alphabet.separator()) continue;
    if (std::ranges::max(labels) >= alphabet.num_tokens()) continue;
    const std::string word = Join(alphabet.Words(labels), "");
    if (word.empty()) continue;
    known += lm.ngrams->Find(word) != NgramScorer::kUnknown;
    builder.AddSpelling(word, labels);
  }
  if (2 * known <= std::ssize(lm.package->spellings)) {
    Fail(
        "{} was packaged for another alphabet, or another order of its labels: with this model's, only {} of "
        "its {} words come out right. Give its word list as the lexicon, or package it again. The alphabet "
        "has {}",
        name, known, lm.package->spellings.size(), alphabet.ToString());
  }
  return std::move(builder).Finish(name);
}

// `kind` says what the items are.
std::vector<int> LmNumbers(const std::vector<std::string>& items, const char* kind, const NgramScorer& lm,
                           const std::string& name) {
  std::vector<int> numbers;
  for (const std::string& item : items) {
    const int number = lm.Find(item);
    numbers.push_back(number != NgramScorer::kUnknown ? number : lm.Find(ComposeAccents(item)));
  }
  const int64_t num_missing = std::ranges::count(numbers, NgramScorer::kUnknown);
  if (num_missing == 0) return numbers;

  const bool is_hopeless = 2 * num_missing > std::ssize(items);
  std::unordered_set<std::string> folded_words;
  if (is_hopeless) {
    for (const std::string& word : lm.Words()) folded_words.insert(FoldCase(word));
  }
  Misfits missing;
  for (int i = 0; i < items.size(); ++i) {
    if (numbers[i] == NgramScorer::kUnknown)
      missing.Add(Excerpt(items[i]), folded_words.contains(FoldCase(items[i])));
  }
  const std::string problem =
      fmt::format("{} lacks {} of the {} {} ({})", name, num_missing, items.size(), kind, missing.Examples());
  if (is_hopeless) {
    Fail("{}{}", problem,
         missing.mostly_by_case() ? ", but has them in another case; convert the one or the other"
                                  : "; give a language model that has them, and check --lm-unit");
  }
  Warn("{}; they are scored as <unk>", problem);
  return numbers;
}

int LmNumberOfSeparator(const Alphabet& alphabet, const NgramScorer& lm) {
  const std::vector<std::string> names = {alphabet.Name(alphabet.separator()), "|", "<space>", "<sp>", "▁"};
  for (const std::string& name : names) {
    if (const int number = lm.Find(name); number != NgramScorer::kUnknown) return number;
  }
  return -1;
}

}  // namespace

Vocabulary ReadVocabulary(const std::string& file, const Alphabet& alphabet) {
  VocabularyBuilder builder(alphabet);
  ForEachLine(file, [&](const std::string& line) {
    const std::vector<std::string> fields = SplitWords(line);
    builder.Add(fields[0], std::span(fields).subspan(1));
  });
  return std::move(builder).Finish(file);
}

Vocabulary VocabularyOf(const LanguageModel& lm, const std::string& name, const Alphabet& alphabet) {
  if (lm.package) return VocabularyOfScorer(lm, name, alphabet);
  std::vector<std::string> words = lm.ngrams->Words();
  if (words.empty()) Fail("{} was built without its words (build_binary -v); list them in a lexicon", name);
  // Each kind of file has its own order, which must not settle ties in the search.
  std::ranges::sort(words);
  VocabularyBuilder builder(alphabet);
  for (const std::string& word : words) builder.Add(word);
  return std::move(builder).Finish(name);
}

std::vector<int> LmNumbersOfWords(const Vocabulary& vocabulary, const NgramScorer& lm,
                                  const std::string& name) {
  return LmNumbers(vocabulary.words, "words of the lexicon", lm, name);
}

std::vector<int> LmNumbersOfTokens(const Alphabet& alphabet, const NgramScorer& lm, const std::string& name) {
  const int separator = alphabet.separator();
  std::vector<std::string> letters;
  for (int token = 0; token < alphabet.num_tokens(); ++token) {
    if (token != separator) letters.push_back(alphabet.Name(token));
  }
  std::vector<int> numbers = LmNumbers(letters, "letters of the alphabet", lm, name);
  if (separator >= 0) {
    numbers.insert(numbers.begin() + separator, LmNumberOfSeparator(alphabet, lm));
    if (numbers[separator] < 0) Warn("{} has no word separator, such as |, so none is scored", name);
  }
  return numbers;
}

bool IsCharacterModel(const NgramScorer& lm, const Alphabet& alphabet) {
  if (alphabet.separator() >= 0 && LmNumberOfSeparator(alphabet, lm) < 0) return false;
  int64_t letters = 0, others = 0;
  for (const std::string& word : lm.Words()) {
    if (word.starts_with('<') && word.ends_with('>')) continue;
    ++(Characters(word).size() == 1 || alphabet.Find(word) >= 0 ? letters : others);
  }
  return letters > 9 * others;
}

}  // namespace jebena

#include "adapt/wishes.h"

#include <set>

#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "data/prose.h"
#include "data/sentences.h"

namespace jebena {
namespace {

class Speller {
 public:
  Speller(const Repertoire& repertoire, std::string language)
      : repertoire_(repertoire), language_(std::move(language)) {
    int capitals = 0;
    const std::vector<std::string> samples = repertoire.Samples();
    for (size_t i = 0; i < samples.size(); i += 1 + samples.size() / 1000)
      capitals += InCapitals(samples[i], language_) == samples[i] ? 1 : -1;
    in_capitals_ = capitals > 0;
  }

  Sentence WordsOf(const std::string& written) const {
    Sentence words;
    for (const std::string& token : SplitWords(written)) {
      if (repertoire_.Has(token) && !IsTag(token) && !SpokenForm(token).empty()) {
        words.push_back(token);
        continue;
      }
      for (const std::string& word : SplitWords(SpokenForm(token, language_)))
        words.push_back(in_capitals_ ? InCapitals(word, language_) : word);
    }
    return words;
  }

 private:
  const Repertoire& repertoire_;
  std::string language_;
  bool in_capitals_;
};

// Digits are not said as they are spelled.
bool Ensure(Repertoire& repertoire, const std::string& word) {
  return !IsTag(word) && (repertoire.Has(word) || (!HasDigit(word) && repertoire.Learn(word, {})));
}

// A word's phones may follow it after a tab.
std::vector<Sentence> ReadList(const std::string& file, const Speller& speller, Repertoire& repertoire) {
  std::vector<Sentence> lines;
  if (file.empty()) return lines;
  ForEachLine(file, [&](const std::string& line) {
    const size_t tab = std::min(line.find('\t'), line.size());
    const Sentence words = speller.WordsOf(TidyTranscript(line.substr(0, tab)));
    if (const Phones phones = SplitWords(TidyTranscript(line.substr(tab))); !phones.empty()) {
      if (words.size() != 1) Fail("phones after a tab must be those of one word");
      if (!repertoire.Learn(words[0], phones)) Fail("the model cannot say {}", Excerpt(words[0]));
    }
    for (const std::string& word : words) {
      if (!Ensure(repertoire, word))
        Fail("the model cannot say {}; write it as it is spoken, in the letters of its language",
             Excerpt(word));
    }
    if (!words.empty()) lines.push_back(words);
  });
  if (lines.empty()) Fail("{} has no words", file);
  return lines;
}

std::vector<Sentence> ReadText(const std::string& file, const Speller& speller, Repertoire& repertoire) {
  std::vector<Sentence> sentences;
  if (file.empty()) return sentences;
  std::set<std::string> unsayable;
  int64_t kept = 0, lost = 0;
  ForEachSentence(file, [&](const std::string& written) {
    sentences.emplace_back();
    for (const std::string& word : speller.WordsOf(WithoutSentenceMarks(written))) {
      if (!unsayable.contains(word) && Ensure(repertoire, word)) {
        sentences.back().push_back(word), ++kept;
      } else {
        sentences.emplace_back(), unsayable.insert(word), ++lost;
      }
    }
  });
  if (kept <= lost)
    Fail("the model can say {} of the {} words of {}; is it in the model's language?", kept, kept + lost,
         file);
  if (lost > 0)
    Warn("{}: {} words are left out, since the model cannot say them, such as {}", file, lost,
         Excerpt(*unsayable.begin()));
  std::erase(sentences, Sentence());
  return sentences;
}

}  // namespace

void AdaptOptions::Register(Options& options) {
  options.Add("words", &words,
              "Names and terms to add and favour, one on each line; a word's phones may follow a tab");
  options.Add("boost", &boost, "A factor for how likely those become");
  options.Add("text", &text, "Text of your subject, as prose or a sentence on each line");
  options.Add("text-weight", &text_weight, "Its share of the new language model");
  options.Add("phrases", &phrases, "Hear only these lines, or nothing");
  options.Add("language", &language, "The code of the language, such as tr, for the case of its letters");
}

Wishes::Wishes(const AdaptOptions& options, Repertoire& repertoire) {
  const Speller speller(repertoire, options.language);
  names = ReadList(options.words, speller, repertoire);
  phrases = ReadList(options.phrases, speller, repertoire);
  text = ReadText(options.text, speller, repertoire);
}

}  // namespace jebena

#include <set>

#include "adapt/adapt.h"
#include "base/lines.h"
#include "base/unicode.h"
#include "bundle/letter_parts.h"
#include "data/sentences.h"
#include "letter_search/vocabulary.h"

namespace jebena {
namespace {

// A letter model can say whatever it can spell.
class Spellable final : public Repertoire {
 public:
  explicit Spellable(const Alphabet& alphabet) : alphabet_(alphabet) {}

  std::vector<std::string> Samples() const override {
    std::vector<std::string> letters = alphabet_.tokens();
    std::erase_if(letters, [](const std::string& token) { return !IsOrdinaryLetter(token); });
    return letters;
  }

  bool Has(const std::string& word) const override {
    return SpokenForm(word) == FoldCase(word) && !HasDigit(word) && Spells(word);
  }

  bool Learn(const std::string& word, const Phones& phones) override {
    if (!phones.empty()) Fail("a letter model has no phones; write the word as it is spoken");
    return Spells(word);
  }

 private:
  bool Spells(const std::string& word) const {
    std::vector<std::string> unknown;
    alphabet_.Spell(word, &unknown);
    return unknown.empty();
  }

  const Alphabet& alphabet_;
};

std::string WithNewWords(const std::string& lexicon, const Wishes& wishes) {
  std::string lines;
  std::set<std::string> listed;
  ForEachLineOfWords(lexicon, [&](const std::string& line) {
    listed.insert(SplitFirstWord(line).first);
    lines += line + "\n";
  });
  for (const std::vector<Sentence>* sentences : {&wishes.names, &wishes.text}) {
    for (const Sentence& sentence : *sentences) {
      for (const std::string& word : sentence) lines += listed.insert(word).second ? word + "\n" : "";
    }
  }
  return lines;
}

}  // namespace

void AdaptLetters(const BundleFolder& bundle, const AdaptOptions& options, BundleWriter& writer) {
  if (!options.phrases.empty())
    Fail("--phrases is for chain models; a letter model's search has no way to hear nothing");
  const LetterParts parts = LetterParts::Read(bundle);
  if (parts.search.lm.empty())
    Fail("{} has no language model; give it one with 'jebena export --lm FILE {}/am NEW_BUNDLE'", bundle.path,
         bundle.path);
  const Alphabet alphabet = ReadLetterModel(parts.model).alphabet;
  Spellable repertoire(alphabet);
  const Wishes wishes(options, repertoire);
  NgramModel model = InContext("only a language model in ARPA format can be changed",
                               [&] { return NgramModel::FromArpa(parts.search.lm); });
  const bool of_characters = parts.search.lm_unit == "auto" ? IsCharacterModel(*MakeScorer(model), alphabet)
                                                            : parts.search.lm_unit == "char";
  (of_characters ? AdaptedCharacters : Adapted)(std::move(model), wishes, options)
      .WriteArpa(writer.Add("lm/ngrams"));
  if (!parts.search.lexicon.empty())
    writer.Write("lm/lexicon.txt", WithNewWords(parts.search.lexicon, wishes));
}

}  // namespace jebena

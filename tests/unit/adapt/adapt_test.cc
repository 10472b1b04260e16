#include "adapt/pronouncer.h"
#include "adapt/wishes.h"
#include "base/random.h"
#include "base/text.h"
#include "lm/grammar.h"
#include "lm/kneser_ney.h"
#include "support/support.h"

namespace jebena {
namespace {

// A language with a silent letter, one that is two phones, two that are one, and one that depends on the
// next.
Phones SaidByRule(const std::string& word) {
  Phones phones;
  for (size_t i = 0; i < word.size(); ++i) {
    const char next = word[i + 1];
    if (word[i] == 'x') {
      phones.insert(phones.end(), {"K", "S"});
    } else if (word[i] == 'c') {
      phones.emplace_back(next == 'h' ? "CH" : next == 'i' ? "S" : "K");
    } else if (word[i] != 'h') {
      phones.emplace_back(1, static_cast<char>(std::toupper(word[i])));
    }
  }
  return phones;
}

std::string RandomWord(Random& random) {
  const std::vector<std::string> onsets = {"c", "ch", "x", "h", "t", "m", "st"};
  std::string word;
  for (int left = random.Between(2, 4); left > 0; --left)
    word += onsets[random.Below(onsets.size())] + "aio"[random.Below(3)];
  return word;
}

TEST(Pronouncer, LearnsTheRulesOfALexicon) {
  Random random(1, "words");
  std::map<std::string, Phones> lexicon = {{"w", {"D", "A", "B", "L", "Y", "U"}}};
  while (lexicon.size() < 300) {
    const std::string word = RandomWord(random);
    lexicon[word] = SaidByRule(word);
  }
  const Pronouncer pronouncer({lexicon.begin(), lexicon.end()});
  int right = 0;
  for (int tried = 0; tried < 50;) {
    const std::string word = RandomWord(random);
    if (lexicon.contains(word)) continue;
    right += pronouncer.Pronounce(word).at(0) == SaidByRule(word) ? 1 : 0;
    ++tried;
  }
  EXPECT_GE(right, 48);
  EXPECT_EQ(pronouncer.Pronounce("Cítacho").at(0), SaidByRule("citacho"));
  EXPECT_TRUE(pronouncer.Pronounce("taжa").empty());
}

double LogProbOf(const NgramModel& model, const Sentence& words) {
  std::vector<int> before = {model.words.Number(kSentenceStart)};
  double sum = 0;
  for (size_t i = 0; i <= words.size(); ++i) {
    const int word = model.words.Number(i < words.size() ? words[i] : kSentenceEnd);
    sum += model.LogProb(before, word);
    before.push_back(word);
  }
  return sum;
}

TEST(ModelOfGrammar, GivesSentencesTheirFirstProbabilities) {
  for (int order = 1; order <= 4; ++order) {
    Random random(order, "sentences");
    const auto sentence = [&] {
      Sentence words(random.Between(1, 6));
      for (std::string& word : words) word = std::string(1, "aaabbcdef"[random.Below(9)]);
      return words;
    };
    KneserNeyEstimator estimator(order);
    for (int i = 0; i < 40; ++i) estimator.AddSentence(sentence());
    const NgramModel model = std::move(estimator).Estimate();
    const GrammarOptions options{.disambig_symbol = "#0"};
    const SymbolTable symbols = GrammarSymbols(model, options);
    const NgramModel again =
        ModelOfGrammar(MakeGrammar(model, symbols, options), symbols, symbols.Number("#0"));
    for (int i = 0; i < 50; ++i) {
      const Sentence words = sentence();
      EXPECT_NEAR(LogProbOf(again, words), LogProbOf(model, words), 1e-4) << Join(words, " ");
    }
  }
}

}  // namespace
}  // namespace jebena

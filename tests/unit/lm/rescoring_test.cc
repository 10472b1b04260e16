#include <numbers>

#include "base/files.h"
#include "lm/const_arpa.h"
#include "lm/const_arpa_builder.h"
#include "lm/kneser_ney.h"
#include "lm/prune.h"
#include "support/support.h"

namespace jebena {
namespace {

NgramModel SkewedModel(int order, int vocabulary = 7) {
  Random random(1, "skewed");
  KneserNeyEstimator estimator(order);
  for (int s = 0; s < 150; ++s) {
    std::vector<std::string> sentence(random.Between(1, 6));
    for (std::string& word : sentence) word = fmt::format("w{}", random.Below(1 + random.Below(vocabulary)));
    estimator.AddSentence(sentence);
  }
  return std::move(estimator).Estimate();
}

// Packs the file, with each word's number one higher than in the model, and compares random sentences.
void ExpectPacksFaithfully(const std::string& arpa, int farthest_link) {
  const ScratchFolder folder;
  const NgramModel model = NgramModel::FromArpa(arpa);
  SymbolTable symbols;
  symbols.Add("<eps>");
  for (const int word : model.words.Numbers()) symbols.Add(model.words.Symbol(word));
  BuildConstArpa(arpa, {.symbol_table = folder.Put("words", symbols.Text()), .farthest_link = farthest_link},
                 folder / "packed");
  const ConstArpa packed(folder / "packed");
  ConstArpaScorer scorer(packed);
  Random random(1, "sentences");
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int> before = {model.words.Number(kSentenceStart)};
    for (int state = scorer.Start(); before.size() < 7;) {
      const int word = random.Below(model.words.Numbers().size());
      const WordScorer::Step step = scorer.Advance(state, word + 1);
      ASSERT_NEAR(step.cost, -std::numbers::ln10 * model.LogProb(before, word), 1e-4);
      before.push_back(word);
      state = step.next;
    }
  }
  EXPECT_EQ(scorer.Advance(scorer.Start(), 1000).cost, HUGE_VALF);
}

TEST(ConstArpa, ScoresAsTheModelDoesWithNearAndFarLinks) {
  const ScratchFolder folder;
  for (const int order : {1, 4}) {
    SkewedModel(order).WriteArpa(folder / "arpa");
    for (const int farthest : {1 << 20, 20}) ExpectPacksFaithfully(folder / "arpa", farthest);
  }
}

constexpr const char* kGappedArpa =
    "\\data\\\nngram 1=4\nngram 2=2\nngram 3=2\nngram 4=2\n"
    "\\1-grams:\n-1 <s> -0.5\n-1.5 </s>\n-0.7 a -0.2\n-0.6 b -0.3\n"
    "\\2-grams:\n-0.1 b a -0.4\n-0.2 b b -0.9\n"
    "\\3-grams:\n-0.3 b a a -0.1\n-0.4 a b a\n"
    "\\4-grams:\n-0.05 <s> a a b\n-0.06 b a a b\n\\end\\\n";

TEST(ConstArpa, PutsBackMissingHistories) {
  const ScratchFolder folder;
  ExpectPacksFaithfully(folder.Put("arpa", kGappedArpa), 1 << 20);
}

TEST(ConstArpa, SurvivesDamage) {
  const ScratchFolder folder;
  const std::string words = folder.Put("words", "<eps> 0\n<s> 1\n</s> 2\na 3\nb 4\n");
  BuildConstArpa(folder.Put("arpa", kGappedArpa), {.symbol_table = words}, folder / "packed");
  const std::string whole = ReadFile(folder / "packed");
  EXPECT_REFUSED(ConstArpa(folder.Put("cut", whole.substr(0, whole.size() / 2))), "cut short");
  EXPECT_REFUSED(ConstArpa(folder / "arpa"), "arpa-to-const-arpa");
  Random random(1, "damage");
  int refused = 0;
  for (size_t place = 0; place < whole.size(); ++place) {
    std::string bytes = whole;
    bytes[place] = static_cast<char>(random.Below(256));
    try {
      const ConstArpa packed(folder.Put("damaged", bytes));
      ConstArpaScorer scorer(packed);
      for (int i = 0, state = scorer.Start(); i < 30 && state >= 0; ++i)
        state = scorer.Advance(state, random.Between(3, 4)).next;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

std::vector<int> WordsOfNgram(const NgramModel& model, int index) {
  std::vector<int> words;
  for (; index != NgramModel::kRoot; index = model[index].history)
    words.insert(words.begin(), model[index].word);
  return words;
}

TEST(PruneByEntropy, LeavesDistributions) {
  const NgramModel model = SkewedModel(4), pruned = PruneByEntropy(model, 1e-3);
  EXPECT_EQ(PruneByEntropy(model, 0).size(), model.size());
  EXPECT_LT(pruned.size(), model.size() / 2);
  EXPECT_GT(pruned.order(), 1);
  for (int history = 0; history < model.size(); ++history) {
    double sum = 0;
    for (const int word : model.words.Numbers())
      sum += std::pow(10, pruned.LogProb(WordsOfNgram(model, history), word));
    ASSERT_NEAR(sum, 1, 1e-4);
  }
}

// The distance is summed over the whole vocabulary here, not taken from the closed form.
TEST(PruneByEntropy, RemovesTheBigramsThatMatterLeast) {
  constexpr double kThreshold = 3e-4;
  const NgramModel model = SkewedModel(2, 30), pruned = PruneByEntropy(model, kThreshold);
  const auto prob = [&](const std::vector<int>& before, int word) {
    return std::pow(10, model.LogProb(before, word));
  };
  int removed = 0, kept = 0;
  for (int index = 1; index < model.size(); ++index) {
    if (model[index].order != 2) continue;
    const int history = model[index].history, first = model[history].word;
    std::vector<int> unlisted;
    double own = 0, lower = 0, distance = 0;
    for (const int word : model.words.Numbers()) {
      if (word == model.words.Number(kSentenceStart)) continue;
      if (word != model[index].word && model.Find(history, word) != NgramModel::kAbsent) continue;
      unlisted.push_back(word);
      own += prob({first}, word);
      lower += prob({}, word);
    }
    for (const int word : unlisted)
      distance += prob({first}, word) * std::log(prob({first}, word) / (own / lower * prob({}, word)));
    distance *=
        prob({}, first == model.words.Number(kSentenceStart) ? model.words.Number(kSentenceEnd) : first);
    const bool stays =
        pruned.Find(pruned.Find(NgramModel::kRoot, first), model[index].word) != NgramModel::kAbsent;
    EXPECT_EQ(stays, std::expm1(distance) >= kThreshold) << distance;
    ++(stays ? kept : removed);
  }
  EXPECT_GT(std::min(removed, kept), 5);
}

}  // namespace
}  // namespace jebena

#include <set>

#include "base/files.h"
#include "base/text.h"
#include "lm/grammar.h"
#include "lm/kneser_ney.h"
#include "support/paths.h"

namespace jebena {
namespace {

using Words = std::vector<std::string>;

std::vector<Words> ZipfText(int sentences, int vocabulary) {
  Random random(1, "text");
  std::vector<Words> text(sentences);
  for (Words& sentence : text) {
    for (int left = random.Between(1, 8); left > 0; --left) {
      sentence.push_back(fmt::format("w{}", static_cast<int>(std::pow(vocabulary + 1, random.Uniform()))));
    }
  }
  return text;
}

NgramModel Estimate(const std::vector<Words>& text, int order) {
  KneserNeyEstimator estimator(order);
  estimator.AddWord("unseen");
  for (const Words& sentence : text) estimator.AddSentence(sentence);
  return std::move(estimator).Estimate();
}

// Chen and Goodman's equations, on strings, with neither a trie nor back-off weights.
class PlainKneserNey {
 public:
  PlainKneserNey(const std::vector<Words>& text, int order) {
    std::map<Words, std::set<std::string>> words_before;
    for (Words sentence : text) {
      sentence.insert(sentence.begin(), "<s>");
      sentence.emplace_back("</s>");
      for (int last = 1; last < sentence.size(); ++last) {
        vocabulary_.insert(sentence[last]);
        for (int first = std::max(0, last + 1 - order); first <= last; ++first) {
          const Words ngram(sentence.begin() + first, sentence.begin() + last + 1);
          if (first == 0 || ngram.size() == order || words_before[ngram].insert(sentence[first - 1]).second) {
            ++counts_[{ngram.begin(), ngram.end() - 1}][ngram.back()];
          }
        }
      }
    }
    for (const auto& [history, followers] : counts_) {
      for (const auto& follower : followers) ++counts_of_counts_[history.size()][follower.second];
    }
  }

  double Probability(const Words& history, const std::string& word) {
    const double lower = history.empty() ? 1.0 / static_cast<double>(vocabulary_.size())
                                         : Probability({history.begin() + 1, history.end()}, word);
    if (!counts_.contains(history)) return lower;
    auto& n = counts_of_counts_[history.size()];
    double total = 0, mass = 0;
    for (const auto& [follower, count] : counts_[history]) {
      const int k = std::min(count, 3);
      const double discount = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k];
      total += count;
      mass += discount * lower + (follower == word ? count - discount : 0);
    }
    return mass / total;
  }

 private:
  std::set<std::string> vocabulary_ = {"unseen"};
  std::map<Words, std::map<std::string, int>> counts_;
  std::map<size_t, std::map<int, double>> counts_of_counts_;
};

TEST(KneserNey, AgreesWithTheEquationsThroughAnArpaFile) {
  const std::vector<Words> text = ZipfText(1000, 1500);
  const ScratchFolder folder;
  Estimate(text, 3).WriteArpa(folder / "lm");
  const NgramModel model = NgramModel::FromArpa(folder / "lm");
  PlainKneserNey plain(text, 3);
  for (const Words& history :
       {Words{"<s>"}, {"<s>", "w1"}, {"w1", "w2"}, {"unseen", "w3"}, {"w1", "unseen"}}) {
    Labels before;
    for (const std::string& word : history) before.push_back(model.words.Number(word));
    for (const char* word : {"w1", "w2", "w9", "w30", "</s>", "unseen"}) {
      EXPECT_NEAR(model.LogProb(before, model.words.Number(word)),
                  std::log10(plain.Probability(history, word)), 1e-5);
    }
  }
}

TEST(KneserNey, SumsToOneEvenFromFourSentences) {
  for (const int sentences : {1, 4, 200}) {
    for (const int order : {1, 2, 4}) {
      const NgramModel model = Estimate(ZipfText(sentences, 12), order);
      const Labels words = model.words.Numbers();
      Random random(1, "histories");
      for (int trial = 0; trial < 100; ++trial) {
        Labels before(random.Below(4));
        for (int& word : before) word = random.Below(words.size());
        double sum = 0;
        for (const int word : words) sum += std::pow(10, model.LogProb(before, word));
        ASSERT_NEAR(sum, 1, 1e-5);
      }
    }
  }
}

// Backs off only where there is no arc, which gives the model's exact probabilities.
double CostInGrammar(const Fst& grammar, const Labels& sentence, int backoff) {
  int s = grammar.start;
  double cost = 0;
  const auto take = [&](int label) {
    const auto arc = std::ranges::find(grammar.states[s].arcs, label, &Arc::input);
    if (arc == grammar.states[s].arcs.end()) return false;
    cost += arc->cost;
    s = arc->next;
    return true;
  };
  for (const int word : sentence) {
    while (!take(word)) JEBENA_CHECK(take(backoff));
  }
  while (!grammar.states[s].is_final()) JEBENA_CHECK(take(backoff));
  return cost + grammar.states[s].final_cost;
}

TEST(Grammar, CostsWhatTheModelSays) {
  const GrammarOptions options = {.disambig_symbol = "#0"};
  for (const int order : {1, 2, 3, 4}) {
    const NgramModel model = Estimate(ZipfText(100, 6), order);
    const SymbolTable symbols = GrammarSymbols(model, options);
    const Fst grammar = MakeGrammar(model, symbols, options);
    for (const Words& sentence : ZipfText(200, 6)) {
      Labels before = {model.words.Number("<s>")}, labels;
      double log_prob = 0;
      for (const std::string& word : sentence) {
        log_prob += model.LogProb(before, model.words.Number(word));
        before.push_back(model.words.Number(word));
        labels.push_back(symbols.Number(word));
      }
      log_prob += model.LogProb(before, model.words.Number("</s>"));
      ASSERT_NEAR(CostInGrammar(grammar, labels, symbols.Number("#0")), -log_prob * std::log(10), 1e-4);
    }
  }
}

const std::string kArpa =
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-0.5\t</s>\n-99\t<s>\t-0.25\n-0.5\ta\t-0.125\n-0.5\tb\n\n"
    "\\2-grams:\n-0.25\t<s> a\n-0.75\ta b\n\n\\end\\\n";

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string Rewritten(const std::string& arpa) {
  const ScratchFolder folder;
  NgramModel::FromArpa(folder.Put("in", arpa)).WriteArpa(folder / "out");
  return ReadFile(folder / "out");
}

TEST(Arpa, OrdinaryVariantsAreTheSame) {
  for (const std::string& variant :
       {kArpa, Replaced(kArpa, "\n", "\r\n"), Replaced(kArpa, "\n\n", "\n"), Replaced(kArpa, "\t", "  "),
        "Made with a tool\n\n" + kArpa, "\xef\xbb\xbf" + kArpa, Replaced(kArpa, "1=4", " 1 =  4"),
        Replaced(kArpa, "-99", "-inf"), Replaced(kArpa, "2=2\n", "2=2\nngram 3=0\n")}) {
    EXPECT_EQ(Rewritten(variant), kArpa);
  }
}

TEST(Arpa, AMissingHistoryIsPutBack) {
  const std::string pruned =
      Replaced(Replaced(kArpa, "2=2\n", "2=2\nngram 3=1\n"), "\\end", "\\3-grams:\n-0.1 a a b\n\\end");
  EXPECT_THAT(Rewritten(pruned),
              ::testing::AllOf(::testing::HasSubstr("-0.625\ta a\n"), ::testing::HasSubstr("-0.1\ta a b\n")));
}

TEST(Arpa, DamageIsNamed) {
  EXPECT_REFUSED(Rewritten(Replaced(kArpa, "2=2", "2=3")), "counts 3 2-grams, but 2 are listed");
  EXPECT_REFUSED(Rewritten(Replaced(kArpa, "1=4", "1=3")), "counts 3 1-grams, but 4 are listed");
  EXPECT_REFUSED(Rewritten(Replaced(kArpa, "a b", "<s> a")), "line 13");
  EXPECT_REFUSED(Rewritten(Replaced(kArpa, "-0.75", "-0,75")), "-0,75");
  EXPECT_REFUSED(Rewritten("a b c\n"), "not a language model");
  for (size_t size = 0; size + 1 < kArpa.size(); ++size)
    EXPECT_THROW(Rewritten(kArpa.substr(0, size)), Error);
}

TEST(Grammar, LeavesOutUnknownWordsButRefusesAnotherCase) {
  const ScratchFolder folder;
  const NgramModel model = NgramModel::FromArpa(folder.Put("lm", kArpa));
  const auto make = [&](const std::string& words) {
    return MakeGrammar(model, SymbolTable::FromFile(folder.Put("words", "<eps> 0\n#0 9\n" + words)),
                       {.disambig_symbol = "#0"});
  };
  EXPECT_NEAR(CostInGrammar(make("b 1\n"), {1}, 9), 1.25 * std::log(10), 1e-5);
  EXPECT_REFUSED(make("A 1\nB 2\n"), "case");
}

}  // namespace
}  // namespace jebena

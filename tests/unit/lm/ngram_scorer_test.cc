#include "lm/ngram_scorer.h"

#include "base/files.h"
#include "base/text.h"
#include "support/support.h"
#include "support/test_data.h"

namespace jebena {
namespace {

// Of each word and each sentence end in the test text.
std::vector<float> ScoresOfText(const NgramScorer& lm) {
  static const std::vector<std::string> kLines = Split(Trim(ReadFile(TestData("kenlm/text"))), "\n");
  std::vector<float> scores;
  for (const std::string& line : kLines) {
    NgramScorer::State state = lm.Start();
    for (const std::string& word : SplitWords(line)) scores.push_back(lm.Score(state, lm.Find(word)));
    scores.push_back(lm.Finish(state));
  }
  return scores;
}

void ExpectKenlmScores(const std::string& file, const std::string& kind) {
  std::vector<float> expected;
  for (const std::string& number : SplitWords(ReadFile(TestData("kenlm/" + kind + ".scores"))))
    expected.push_back(Parse<float>(number));
  EXPECT_THAT(ScoresOfText(*OpenLanguageModel(file).ngrams),
              testing::Pointwise(testing::FloatNear(1e-5), expected))
      << file;
}

std::string KenlmBytes(const std::string& kind) { return ReadFile(TestData("kenlm/" + kind + ".binary")); }

std::string TinyScorer() {
  return PackageScorer(KenlmBytes("packed"), 0.75, 1.85, {{1, 0}, {1, 2, 0}, {2, 0}});
}

TEST(NgramScorer, EveryKindOfFileScoresAsInKenlm) {
  for (const std::string kind : {"probing", "trie", "packed"})
    ExpectKenlmScores(TestData("kenlm/" + kind + ".binary"), kind);
  ExpectKenlmScores(TestData("kenlm/tiny.arpa"), "probing");
  ExpectKenlmScores("gzip -c " + ShellQuote(TestData("kenlm/tiny.arpa")) + " |", "probing");
  const ScratchFolder folder;
  ExpectKenlmScores(folder.Put("named.arpa", TinyScorer()), "packed");
}

TEST(NgramScorer, BinariesListTheWordsOfTheirArpaFile) {
  const auto words = [](const std::string& file) {
    return OpenLanguageModel(TestData(file)).ngrams->Words();
  };
  EXPECT_THAT(words("kenlm/trie.binary"), testing::UnorderedElementsAreArray(words("kenlm/tiny.arpa")));
  EXPECT_THAT(words("kenlm/probing.binary"), testing::UnorderedElementsAreArray(words("kenlm/tiny.arpa")));
  EXPECT_THAT(words("kenlm/packed.binary"), testing::IsEmpty());
}

TEST(NgramScorer, StatesForgetWhatCannotMatter) {
  const ScratchFolder folder;
  const auto lm =
      OpenLanguageModel(folder.Put("lm",
                                   "\\data\\\nngram 1=3\nngram 2=1\n\\1-grams:\n-1 a -0.5\n-2 b\n-3 c\n"
                                   "\\2-grams:\n-0.25 a b\n\\end\\\n"))
          .ngrams;
  NgramScorer::State state = lm->Start();
  EXPECT_EQ(lm->Score(state, lm->Find("a")), -1);
  EXPECT_NE(state, NgramScorer::State());
  EXPECT_EQ(lm->Score(state, lm->Find("b")), -0.25);
  EXPECT_EQ(state, NgramScorer::State());
  lm->Score(state, lm->Find("a"));
  EXPECT_EQ(lm->Score(state, lm->Find("unheard")), -100.5);
}

TEST(NgramScorer, AScorerHasWeightsAndSpellings) {
  const ScratchFolder folder;
  const ScorerPackage package = OpenLanguageModel(folder.Put("a.scorer", TinyScorer())).package.value();
  EXPECT_EQ(package.alpha, 0.75);
  EXPECT_EQ(package.beta, 1.85);
  EXPECT_EQ(package.spellings, (std::vector<std::vector<int>>{{1, 0}, {1, 2, 0}, {2, 0}}));
}

TEST(NgramScorer, SaysWhatIsWrongWithABinary) {
  const ScratchFolder folder;
  const auto open_with = [&](size_t place, const std::string& patch) {
    OpenLanguageModel(folder.Put("lm", TinyScorer().replace(place, patch.size(), patch)));
  };
  const size_t tag = KenlmBytes("packed").size();
  EXPECT_REFUSED(open_with(34, "incomplete\n"), "did not finish");
  EXPECT_REFUSED(open_with(49, "4"), "only version 5");
  EXPECT_REFUSED(open_with(88, "\x40"), "its order is 64");
  EXPECT_REFUSED(open_with(tag, "X"), "unknown bytes follow");
  EXPECT_REFUSED(open_with(tag + 4, "\5"), "scorer of version 5");
  EXPECT_REFUSED(open_with(tag + 8, "\1"), "bytes output mode");
  // The last arc leads back to the start.
  EXPECT_REFUSED(open_with(TinyScorer().size() - 4, std::string(4, '\0')), "vocabulary is damaged");
}

TEST(NgramScorer, RefusesEveryCutAndSurvivesDamage) {
  const ScratchFolder folder;
  Random random(1, "kenlm damage");
  for (const std::string& whole : {KenlmBytes("probing"), KenlmBytes("trie"), TinyScorer()}) {
    int refused = 0;
    for (int trial = 0; trial < 400; ++trial) {
      // Without its last parts, a scorer is a whole binary.
      if (const int size = random.Between(40, std::ssize(whole) - 1); size != KenlmBytes("packed").size()) {
        EXPECT_THROW(OpenLanguageModel(folder.Put("cut", whole.substr(0, size))), Error) << size;
      }
      std::string bytes = whole;
      for (int i = 0; i < 1 + trial % 8; ++i)
        bytes[random.Below(trial % 4 == 0 ? 160 : bytes.size())] = static_cast<char>(random.Below(256));
      try {
        const LanguageModel lm = OpenLanguageModel(folder.Put("damaged", bytes));
        lm.ngrams->Words();
        for (const float score : ScoresOfText(*lm.ngrams)) ASSERT_TRUE(std::isfinite(score));
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 20);
  }
}

}  // namespace
}  // namespace jebena

#include "align/cuts.h"

#include "align/clean_data.h"
#include "align/written_text.h"
#include "base/random.h"
#include "base/text.h"
#include "support/support.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::Field;

auto Says(const std::string& text) { return Field(&Passage::text, text); }

TEST(CutAtPauses, RoughTimesNeverCutIntoSpeech) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed, "subtitles");
    std::vector<float> levels(100, 20);
    std::vector<Passage> said, subtitles;
    const auto now = [&] { return static_cast<double>(levels.size()) / kLevelsPerSecond; };
    const auto rough = [&](double time) { return time + random.Between(-50, 50) / 100.0; };
    for (int i = 0; i < 30; ++i) {
      const double begin = now();
      for (int left = random.Between(150, 500); left > 0; --left)
        levels.push_back(static_cast<float>(random.Between(55, 70)));
      said.push_back({begin, now()});
      subtitles.push_back({rough(begin), rough(now()), "a"});
      levels.resize(levels.size() + random.Between(15, 250), 20);
    }
    const Cuts cuts = CutAtPauses(subtitles, levels);
    ASSERT_EQ(cuts.kept.size(), said.size());
    for (size_t i = 0; i < said.size(); ++i) {
      EXPECT_THAT(cuts.kept[i].begin, testing::AllOf(testing::Le(said[i].begin),
                                                     testing::Ge(i > 0 ? said[i - 1].end - 0.011 : 0)));
      EXPECT_GE(cuts.kept[i].end, said[i].end - 0.011);
    }
  }
}

TEST(CutAtPauses, JoinsWhatHasNoPauseAndLeavesOutWhatIsBeyondTheEnd) {
  const Cuts cuts = CutAtPauses({{0, 2, "one"}, {2, 4, "two"}, {4, 6, "three", "Bo"}, {9, 11, "four"}},
                                std::vector<float>(700, 60));
  EXPECT_THAT(cuts.kept, ElementsAre(Says("one two"), Says("three")));
  EXPECT_THAT(cuts.left_out, ElementsAre(Says("four")));
}

TEST(CutWhereTheyAgree, KeepsNeitherMissingWordsNorOtherSpeech) {
  Transcript alignment{.words = {}, .length = 30, .unwritten = {{4.2, 6}}};
  for (const double begin : {1.0, 2.0, 3.0, 6.2, 7.2, 8.2, 12.0, 13.0, 14.0})
    alignment.words.push_back({std::to_string(alignment.words.size()), begin, begin + 0.9});
  alignment.words.push_back({"never", 14.9, 14.9, 0, RecognizedWord::kNotHeard});
  alignment.words.push_back({"chance", 20, 21});
  const Cuts cuts = CutWhereTheyAgree(alignment);
  ASSERT_THAT(cuts.kept, ElementsAre(Says("0 1 2"), Says("3 4 5"), Says("6 7 8")));
  EXPECT_NEAR(cuts.kept[0].end, 4.05, 1e-9);
  EXPECT_NEAR(cuts.kept[1].begin, 6.1, 1e-9);
  EXPECT_THAT(cuts.left_out, ElementsAre(Says(""), Says("never"), Says("chance")));
}

TEST(WrittenText, KeepsEveryCharacterOfTheUsersWords) {
  const WrittenText text({{.text = "— Well—I  said « no » !"}, {.text = "***"}, {.text = "It’s 12."}}, "");
  EXPECT_THAT(text.said, ElementsAre("well", "i", "said", "no", "it's", "12"));
  std::vector<RecognizedWord> found;
  for (int i = 0; i < 6; ++i) found.push_back({"", 1.0 * i, i + 1.0, 1});
  const Transcript placed{text.Place(found)};
  EXPECT_EQ(placed.Text(), "— Well—I said « no » ! *** It’s 12.");
  EXPECT_EQ(placed.words[0].end, 2);
  EXPECT_TRUE(placed.words[2].ends_line);
}

TEST(Reconcile, KeepsOnlyWhatIsBothWrittenAndHeardAndEachMomentOnce) {
  Random random(1, "cleaning");
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> written;
    std::vector<RecognizedWord> heard;
    const bool is_faithful = trial % 4 == 0;
    for (int i = 0, count = random.Between(1, 20); i < count; ++i) {
      const int fate = is_faithful ? 9 : random.Below(10);
      if (fate != 0) written.push_back(fmt::format("w{}", i));
      if (fate != 1) heard.push_back({fmt::format("{}{}", fate == 2 ? "x" : "w", i), 0.5 * i, 0.5 * i + 0.4});
    }
    const Cuts cuts = CutWhereTheyAgree(Reconcile(written, heard, "?", 11));
    if (is_faithful) {
      EXPECT_THAT(cuts.kept, ElementsAre(Says(Join(written, " "))));
    }
    for (double reached = 0; const Passage& kept : cuts.kept) {
      EXPECT_GE(kept.begin, std::exchange(reached, kept.end));
      std::vector<std::string> within;
      for (const RecognizedWord& word : heard) {
        if (word.end > kept.begin && word.begin < kept.end) within.push_back(word.text);
      }
      EXPECT_EQ(kept.text, Join(within, " "));
    }
  }
}

}  // namespace
}  // namespace jebena

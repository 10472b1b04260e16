#include "base/text.h"
#include "base/random.h"
#include "base/word_pieces.h"
#include "data/prose.h"
#include "data/sentences.h"
#include "support/support.h"
#include "text/piece_model.h"

namespace jebena {
namespace {

using Words = std::vector<std::string>;

std::string RandomWord(Random& random) {
  const Words parts = {"ka", "to", "n", "\u025b\u0301", "\u025b", "ß", "'", "7", "क्", "\u200d"};
  std::string word = "m";
  for (int n = random.Below(5); n > 0; --n) word += parts[random.Below(parts.size())];
  return word;
}

TEST(Pieces, JoinBackIntoTheirWordsAndSplitNoLetter) {
  Random random(0, "pieces");
  Words sentences;
  for (int n = 0; n < 300; ++n) sentences.push_back(RandomWord(random) + " [noise] " + RandomWord(random));
  const std::string bytes = LearnPieces(sentences, 10);
  EXPECT_EQ(bytes, LearnPieces(sentences, 10));
  const PieceModel model(bytes);
  int cut = 0;
  for (int n = 0; n < 300; ++n) {
    const std::string word = RandomWord(random) + (n % 9 == 0 ? "ж\u0301" : "");
    const Words pieces = model.Cut(word);
    EXPECT_EQ(JoinPieces(pieces), Words{word});
    Words letters;
    for (const std::string& piece : pieces) {
      const Words own = WholeLetters(std::string(WithoutMark(piece)));
      EXPECT_FALSE(own.empty()) << word;
      letters.insert(letters.end(), own.begin(), own.end());
    }
    EXPECT_EQ(letters, WholeLetters(word));
    cut += pieces.size() > 1;
  }
  EXPECT_GT(cut, 100);
  EXPECT_EQ(model.Cut("[noise]"), Words{"[noise]"});
  EXPECT_REFUSED(LearnPieces({"[noise]"}, 10), "no words");
  EXPECT_REFUSED(PieceModel("text"), "not a SentencePiece model");
}

Words SentencesOf(const std::string& text) {
  const ScratchFolder folder;
  Words sentences;
  ForEachSentence(folder.Put("text", text), [&](const std::string& one) { sentences.push_back(one); });
  return sentences;
}

TEST(Prose, GivesTheSameSentencesHoweverItIsWrapped) {
  const Words sentences = {"It costs 3.50 in the shop by the river.", "Is that much?", "No, said the baker!"};
  Random random(0, "wrapping");
  for (int n = 0; n < 50; ++n) {
    std::string text;
    for (const std::string& word : SplitWords(Join(sentences, " ")))
      text += (random.Below(4) == 0 && word != "3.50" ? " \r\n  " : " ") + word;
    EXPECT_EQ(SentencesOf(text), sentences) << text;
  }
}

TEST(Prose, KeepsTheLinesOfAListApart) {
  EXPECT_EQ(SentencesOf("go left\ngo right\n"), (Words{"go left", "go right"}));
  EXPECT_EQ(SentencesOf("GO LEFT\nGO RIGHT\n"), (Words{"GO LEFT", "GO RIGHT"}));
  EXPECT_EQ(SentencesOf("A title\n\nand more"), (Words{"A title", "and more"}));
}

}  // namespace
}  // namespace jebena

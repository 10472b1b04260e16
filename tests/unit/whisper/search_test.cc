#include "whisper/search.h"

#include "support/support.h"
#include "whisper/token_times.h"

namespace jebena {
namespace {

TEST(LoopStart, FindsTheSecondCopyOfALongRunOnly) {
  const auto repeated = [](const std::vector<int>& phrase, int copies) {
    std::vector<int> tokens = {90, 91};
    for (int copy = 0; copy < copies; ++copy) tokens.insert(tokens.end(), phrase.begin(), phrase.end());
    return LoopStart(tokens);
  };
  EXPECT_EQ(repeated({1}, 31), 0);
  EXPECT_EQ(repeated({1}, 32), 3);
  EXPECT_EQ(repeated({1, 2, 1}, 10), 0);
  EXPECT_EQ(repeated({1, 2, 1}, 11), 5);
  EXPECT_EQ(repeated({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 3), 0);
  EXPECT_EQ(repeated({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 4), 13);
}

TEST(IsSteady, TellsNoiseFromASyllableAsLoudAsTheNoise) {
  Random random(1, "noise");
  std::vector<float> signal(480000);
  for (float& sample : signal) sample = 100 * random.Gaussian();
  EXPECT_TRUE(IsSteady(signal));
  for (int t = 5000; t < 8200; ++t) signal[t] += 100 * random.Gaussian();
  EXPECT_FALSE(IsSteady(signal));
}

TEST(TokenStarts, FollowTheAttentionPastAFrameThatDrawsAll) {
  const std::vector<int> edges = {0, 10, 17, 40, 50};
  Random random(1, "attention");
  std::vector<Matrix> attention;
  for (int token = 0; token < 4; ++token) {
    Matrix& heads = attention.emplace_back(2, 50);
    for (float& weight : heads.values()) weight = 0.01F * static_cast<float>(random.Uniform());
    for (const int head : {0, 1}) {
      for (int t = edges[token]; t < edges[token + 1]; ++t) heads(head, t) += 0.1F;
      heads(head, 30) += 5;
    }
  }
  EXPECT_THAT(TokenStarts(attention), testing::ElementsAre(0, 10, 17, 40));
  EXPECT_THAT(TokenStarts(std::vector(3, Matrix(1, 1))), testing::ElementsAre(0, 0, 0));
}

TEST(Pauses, ComeOffTheEndsOfAWordIfTheyAreLong) {
  std::vector<float> signal(1000, 3);
  std::fill(signal.begin() + 300, signal.begin() + 500, 3000);
  const Pauses pauses(signal, 10);
  EXPECT_EQ(pauses.Trim(0, 100), std::pair(30, 50));
  EXPECT_EQ(pauses.Trim(25, 55), std::pair(25, 55));
  EXPECT_EQ(pauses.Trim(60, 90), std::pair(60, 90));
}

TEST(BytesOfPiece, UndoesThePrintableSpelling) {
  EXPECT_EQ(BytesOfPiece("\u0120caf\u00c3\u00a9\u010a"), " caf\u00e9\n");
  EXPECT_EQ(BytesOfPiece("\u0121\u0143"), "\x7f\xad");
  for (const char* piece : {"a b", "\u0144", "\u4e2d", "\xc4"})
    EXPECT_REFUSED(BytesOfPiece(piece), "byte-level");
}

}  // namespace
}  // namespace jebena

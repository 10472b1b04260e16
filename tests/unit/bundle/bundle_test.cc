#include "bundle/letter_times.h"
#include "bundle/pieces.h"
#include "feat/audio.h"
#include "support/support.h"

namespace jebena {
namespace {

// A frame for each character of the path, which is the likeliest label by far: "." is the blank, "1" the
// repetition.
Matrix ScoresSaying(const std::string& path, const Alphabet& alphabet) {
  Matrix scores(static_cast<int>(path.size()), alphabet.size());
  for (int t = 0; t < scores.rows(); ++t) {
    const int token = alphabet.Find(path.substr(t, 1));
    scores(t, path[t] == '.' || path[t] == '1' ? alphabet.size() - 1 : token) = 20;
  }
  return scores;
}

std::string Places(const std::vector<RecognizedWord>& words) {
  std::string text;
  for (const auto& word : words)
    text += fmt::format("{} {}-{} {:.2f}; ", word.text, word.begin, word.end, word.confidence);
  return text;
}

TEST(LetterTimes, FollowTheBestPathOfTheWords) {
  const TokenList tokens = {{"|"}, {"a"}, {"b"}};
  const Alphabet ctc(tokens, {}),
      asg(tokens, {.criterion = "asg", .separator = "", .repetitions = 1, .surround = "|"});
  Matrix scores = ScoresSaying("..|aa.ab..||.b...", ctc);
  scores(13, ctc.Find("a")) = 20;
  EXPECT_EQ(Places(PlaceWords({"aab", "b"}, ctc, scores, {})), "aab 3-8 1.00; b 13-14 0.50; ");
  EXPECT_EQ(Places(PlaceWords({"aa", "b"}, ctc, scores.Rows(0, 4), {})), "aa 0-2 0.00; b 2-4 0.00; ");

  Matrix transitions(asg.size(), asg.size());
  scores = ScoresSaying("||a11|bb", asg);
  EXPECT_EQ(Places(PlaceWords({"aa", "b"}, asg, scores, transitions)), "aa 2-5 1.00; b 6-8 1.00; ");
  transitions(asg.separator(), asg.separator()) = -50;
  EXPECT_EQ(PlaceWords({"aa", "b"}, asg, scores, transitions)[0].begin, 1);
}

TEST(Pieces, CoverALongRecordingAndEndInItsPauses) {
  constexpr int kRate = 1000, kSeconds = 130;
  const auto in_pause = [](int sample) { return sample % 7000 >= 6400; };
  Random random(1, "speech");
  Audio audio{kRate, GaussianMatrix(1, kSeconds * kRate, random)};
  for (int t = 0; t < audio.samples.cols(); ++t) audio.samples(0, t) *= in_pause(t) ? 30 : 3000;
  const ScratchFolder folder;
  const auto as_one_word = [](const std::vector<float>& piece) {
    return std::vector<RecognizedWord>{{"piece", 0, static_cast<double>(piece.size()) / kRate}};
  };
  const Transcript transcript =
      TranscribeInPieces(folder.Put("long.wav", Encoded(audio, true)), kRate, as_one_word);
  double end = 0;
  for (const RecognizedWord& piece : transcript.words) {
    EXPECT_TRUE(end == 0 || in_pause(static_cast<int>(end * kRate))) << end;
    EXPECT_DOUBLE_EQ(piece.begin, std::exchange(end, piece.end));
    EXPECT_LE(piece.end - piece.begin, 25);
  }
  EXPECT_EQ(end, kSeconds);
  audio.samples = Matrix(audio.samples.Cols(0, 35 * kRate));
  EXPECT_EQ(TranscribeInPieces(folder.Put("short.wav", Encoded(audio, true)), kRate, as_one_word).Text(),
            "piece");
}

TEST(Transcript, SubtitlesEndAtPausesAndAfterTwoLines) {
  const std::string wide(40, 'x');
  const Transcript transcript{
      {{"é", 0.25, 1}, {"b", 1.5, 2}, {wide, 3661, 3662}, {"cc", 3662, 3663}, {wide, 3663, 3664}}};
  EXPECT_EQ(ToSrt(transcript), fmt::format("1\n00:00:00,250 --> 00:00:02,000\né b\n\n"
                                           "2\n01:01:01,000 --> 01:01:03,000\n{0}\ncc\n\n"
                                           "3\n01:01:03,000 --> 01:01:04,000\n{0}\n\n",
                                           wide));
  EXPECT_TRUE(ToCtm(transcript, CtmRecordings({"dir/my talk.mp3"}).begin()->second)
                  .starts_with("my_talk 1 0.25 0.75 é 0.00\n"));
}

}  // namespace
}  // namespace jebena

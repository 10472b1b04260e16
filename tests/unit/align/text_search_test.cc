// The search on scores that are made from a known text.
#include "align/text_search.h"

#include "base/random.h"
#include "support/support.h"

namespace jebena {
namespace {

constexpr int kLetters = 20, kBlank = kLetters, kFramesPerLetter = 3;
using Spelling = std::vector<int>;
using Spellings = std::vector<Spelling>;

Spellings RandomWords(int count, Random& random) {
  Spellings words(count);
  for (Spelling& word : words) {
    word.resize(random.Between(2, 6));
    for (int& letter : word) letter = random.Between(0, kLetters - 1);
  }
  return words;
}

Spellings Concatenated(std::initializer_list<Spellings> parts) {
  Spellings all;
  for (const Spellings& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

struct Speech {
  // Each letter is a spike, above noise.
  Speech(const Spellings& words, Random& random) {
    std::vector<int> labels;
    for (const Spelling& word : words) {
      labels.resize(labels.size() + random.Between(1, 8), kBlank);
      starts.push_back(static_cast<int>(labels.size()));
      for (const int letter : word)
        labels.push_back(letter), labels.resize(labels.size() + kFramesPerLetter - 1, kBlank);
    }
    scores = GaussianMatrix(static_cast<int>(labels.size()), kLetters + 1, random);
    for (int t = 0; t < scores.rows(); ++t) scores(t, labels[t]) += 10;
  }

  Matrix scores;
  std::vector<int> starts;
};

struct Found {
  std::vector<int> starts;  // -1 for a word that is passed over.
  int lost_frames = 0;
};

// An empty spelling is that of an unknown word.
Found Search(const Spellings& text, const Speech& speech, int chunk = 1 << 30) {
  const Sound pause = {kBlank, kBlank, Sound::kPause};
  SoundSet sounds{{pause}, true};
  for (int letter = 0; letter < kLetters; ++letter) sounds.all.push_back({letter, kBlank, letter});
  const auto ways_of = [&](int word) {
    Ways ways = {{pause}};
    if (word == std::ssize(text)) return ways;
    ways.emplace_back();
    for (const int letter : text[word]) ways[1].push_back({letter, kBlank, letter});
    if (text[word].empty()) ways[1] = {{Sound::kAnything, Sound::kAnything, Sound::kAnything}};
    return ways;
  };
  TextSearch search(sounds, static_cast<int>(text.size()), ways_of, 0.03);
  for (int t = 0; t < speech.scores.rows(); t += chunk)
    search.Advance(speech.scores.Rows(t, std::min(chunk, speech.scores.rows() - t)));
  Found found{std::vector(text.size(), -1)};
  for (const Stretch& stretch : search.Finish()) {
    if (stretch.symbol == Stretch::kLost) {
      found.lost_frames += stretch.end_frame - stretch.first_frame;
    } else if (found.starts[stretch.word] < 0) {
      found.starts[stretch.word] = stretch.first_frame;
    }
  }
  return found;
}

int Agreeing(const Found& found, int first_word, const Speech& speech, int first_said, int count) {
  int same = 0;
  for (int i = 0; i < count; ++i)
    same += found.starts[first_word + i] == speech.starts[first_said + i] ? 1 : 0;
  return same;
}

TEST(TextSearch, FindsEachWordInChunksOfAnySize) {
  for (int seed = 0; seed < 3; ++seed) {
    Random random(seed, "words");
    const Spellings words = RandomWords(300, random);
    const Speech speech(words, random);
    for (const int chunk : {7, 1000}) {
      const Found found = Search(words, speech, chunk);
      EXPECT_EQ(found.starts, speech.starts);
      EXPECT_EQ(found.lost_frames, 0);
    }
  }
}

TEST(TextSearch, PassesOverALongPrefaceAndAnAppendix) {
  Random random(1, "preface");
  const Spellings said = RandomWords(300, random);
  const Speech speech(said, random);
  const Found found =
      Search(Concatenated({RandomWords(1500, random), said, RandomWords(900, random)}), speech);
  EXPECT_GE(Agreeing(found, 1500, speech, 0, 300), 270);
  EXPECT_GE(std::ranges::count(found.starts, -1), 2390);
}

TEST(TextSearch, WaitsThroughSpeechThatTheTextLacks) {
  Random random(2, "gap");
  const Spellings first = RandomWords(30, random), last = RandomWords(30, random);
  const Speech speech(Concatenated({first, RandomWords(600, random), last}), random);
  const Found found = Search(Concatenated({first, last}), speech);
  EXPECT_GE(Agreeing(found, 0, speech, 0, 30) + Agreeing(found, 30, speech, 630, 30), 58);
  EXPECT_NEAR(found.lost_frames, speech.starts[630] - speech.starts[30], 40);
}

TEST(TextSearch, IsNotDrawnToALaterCopyOfAMissingLine) {
  Random random(3, "copy");
  const Spellings before = RandomWords(20, random), line = RandomWords(12, random),
                  after = RandomWords(300, random);
  const Speech speech(Concatenated({before, line, after, before, line, after}), random);
  const Found found = Search(Concatenated({before, after, before, line, after}), speech);
  EXPECT_GE(Agreeing(found, 20, speech, 32, 632), 630);
}

TEST(TextSearch, GivesAnUnknownWordTheSpeechInItsPlace) {
  Random random(4, "unknown");
  Spellings words = RandomWords(20, random);
  const Speech speech(words, random);
  words[10].clear();
  const Found found = Search(words, speech);
  EXPECT_GE(Agreeing(found, 0, speech, 0, 20), 19);
  EXPECT_NEAR(found.starts[10], speech.starts[10], 10);
  EXPECT_EQ(found.lost_frames, 0);
}

}  // namespace
}  // namespace jebena

#include <map>
#include <numbers>

#include "base/files.h"
#include "base/text.h"
#include "letter_search/letter_decoder.h"
#include "letter_search/tuning.h"
#include "lm/kneser_ney.h"
#include "matrix/matrix_io.h"
#include "support/support.h"
#include "support/test_data.h"

namespace jebena {
namespace {

using Words = std::vector<std::string>;
using ::testing::ElementsAre;

// Each character is a token.
Alphabet AlphabetOf(const std::string& tokens, const std::string& criterion = "ctc", int repetitions = 0,
                    const std::string& surround = "") {
  TokenList list;
  for (const std::string& token : Characters(tokens)) list.push_back({token});
  return {list, {.criterion = criterion, .separator = "", .repetitions = repetitions, .surround = surround}};
}

Matrix RandomTransitions(const Alphabet& alphabet, Random& random) {
  return alphabet.is_asg() ? GaussianMatrix(alphabet.size(), alphabet.size(), random) : Matrix();
}

std::string EstimateArpa(const ScratchFolder& folder, int order, const Words& sentences) {
  KneserNeyEstimator estimator(order);
  for (const std::string& sentence : sentences) estimator.AddSentence(SplitWords(sentence));
  std::move(estimator).Estimate().WriteArpa(folder / "lm.arpa");
  return folder / "lm.arpa";
}

LetterDecoderOptions OptionsWith(const std::string& lm, const std::string& lexicon = "") {
  LetterDecoderOptions options;
  options.lm = lm;
  options.lexicon = lexicon;
  return options;
}

// Two frames for each label of the words, then a blank if there is one; `noise` is the deviation.
Matrix ScoresSaying(const Alphabet& alphabet, const Words& words, float noise, Random& random) {
  const std::vector<int> target = alphabet.Target(words);
  const int each = alphabet.is_asg() ? 2 : 3;
  Matrix scores = GaussianMatrix(each * static_cast<int>(target.size()), alphabet.size(), random);
  for (float& score : scores.values()) score *= noise;
  for (int t = 0; t < scores.rows(); ++t) scores(t, t % each == 2 ? alphabet.blank() : target[t / each]) += 6;
  return scores;
}

// The definition of the search, by going through every label path. It shares no code with the search: tokens
// are single characters, texts are strings, and probabilities come from NgramModel::LogProb.
struct Enumeration {
  // The best text and its score.
  std::pair<Words, double> Best(const Matrix& scores) const {
    std::map<std::string, double> masses;  // By string of tokens.
    const int size = alphabet.size();
    std::vector<int> path(scores.rows());
    for (int number = 0; number < std::pow(size, scores.rows()); ++number) {
      for (int rest = number; int& label : path) label = std::exchange(rest, rest / size) % size;
      if (const auto tokens = TokensOf(path)) masses[*tokens] += std::exp(PathScore(scores, path));
    }
    std::map<Words, double> totals;
    for (const auto& [tokens, mass] : masses) {
      for (const Words& words : Readings(tokens)) {
        const double log_prob = LogProb(is_character_lm ? LmCharacters(tokens) : words);
        totals[words] +=
            mass * std::exp(weights.lm_weight * log_prob + weights.word_score * std::ssize(words));
      }
    }
    const auto best = std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second; });
    return {best->first, std::log(best->second)};
  }

  double PathScore(const Matrix& scores, const std::vector<int>& path) const {
    double total = 0;
    for (int t = 0; t < scores.rows(); ++t) {
      total += scores(t, path[t]) + (path[t] == alphabet.separator() ? weights.silence_score : 0);
      if (alphabet.is_asg()) {
        if (t > 0) total += transitions(path[t], path[t - 1]);
      } else {
        double sum = 0;
        for (int label = 0; label < scores.cols(); ++label) sum += std::exp(scores(t, label));
        total -= std::log(sum);
      }
    }
    return total;
  }

  // Nothing if the path is not allowed.
  std::optional<std::string> TokensOf(const std::vector<int>& path) const {
    std::string tokens;
    bool can_repeat = false;
    for (int t = 0; t < path.size(); ++t) {
      if (path[t] == alphabet.blank() || (t > 0 && path[t] == path[t - 1])) continue;
      const int repeats = alphabet.RepeatsOf(path[t]);
      if (repeats > 0 && !can_repeat) return std::nullopt;
      tokens += repeats > 0 ? std::string(repeats, tokens.back()) : alphabet.Name(path[t]);
      can_repeat = repeats == 0;
    }
    const bool has_spare_separator = tokens.starts_with('|') || tokens.find("||") != std::string::npos;
    if (has_spare_separator && !alphabet.is_asg() && alphabet.surround() < 0) return std::nullopt;
    return tokens;
  }

  std::vector<Words> Readings(std::string tokens) const {
    tokens.erase(0, tokens.find_first_not_of('|'));
    if (tokens.empty()) return {{}};
    std::vector<Words> readings;
    const size_t longest = std::min(tokens.find('|'), tokens.size());
    for (size_t length = alphabet.separator() >= 0 ? longest : 1; length <= longest; ++length) {
      const std::string spelling = tokens.substr(0, length);
      Words firsts = lexicon.empty() ? Words{spelling} : Words();
      for (const auto& [word, its_spelling] : lexicon) {
        if (its_spelling == spelling) firsts.push_back(word);
      }
      for (const std::string& first : firsts) {
        for (Words& rest : Readings(tokens.substr(length))) {
          rest.insert(rest.begin(), first);
          readings.push_back(rest);
        }
      }
    }
    return readings;
  }

  // A separator counts only right after a word.
  static Words LmCharacters(const std::string& tokens) {
    Words characters;
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i] != '|' || (i > 0 && tokens[i - 1] != '|')) characters.emplace_back(1, tokens[i]);
    }
    return characters;
  }

  double LogProb(Words words) const {
    if (!lm) return 0;
    words.emplace_back(kSentenceEnd);
    std::vector<int> before = {lm->words.Number(kSentenceStart)};
    double total = 0;
    for (const std::string& word : words) {
      total += lm->LogProb(before, lm->words.Number(word));
      before.push_back(lm->words.Number(word));
    }
    return total * std::numbers::ln10;
  }

  Alphabet alphabet;
  Matrix transitions;
  std::vector<std::pair<std::string, std::string>> lexicon;
  std::optional<NgramModel> lm;
  bool is_character_lm = false;
  SearchWeights weights;
};

enum class Lm { kNone, kWords, kCharacters };

void ExpectExactSearch(const Alphabet& alphabet, Lm kind, bool has_lexicon) {
  SCOPED_TRACE(alphabet.ToString());
  const ScratchFolder folder;
  Random random = Random(1, "exact").For(alphabet.ToString());
  Enumeration all;
  all.alphabet = alphabet;
  all.is_character_lm = kind == Lm::kCharacters;
  LetterDecoderOptions options;
  if (has_lexicon) {
    // A prefix of another word, two words with one spelling, two spellings of one word, and runs.
    all.lexicon = {{"A", "a"}, {"AB", "ab"}, {"BEE", "b"}, {"AB", "bab"}, {"BAA", "baa"}, {"AAA", "aaa"}};
    if (kind == Lm::kWords) all.lexicon.emplace_back("BE", "b");
    std::string lines;
    for (const auto& [word, spelling] : all.lexicon)
      lines += word + "\t" + Join(Characters(spelling), " ") + (alphabet.separator() >= 0 ? " |\n" : "\n");
    options.lexicon = folder.Put("lexicon", lines + lines);
  }
  if (kind == Lm::kWords)
    options.lm =
        EstimateArpa(folder, 3, {"A AB BE", "BEE BEE A", "BAA AAA", "A AB A", "BE A", "AB BE BEE A"});
  if (kind == Lm::kCharacters)
    options.lm = EstimateArpa(folder, 4, {"a b | b a a |", "b | a a a | a b", "a | b"});
  if (kind != Lm::kNone) all.lm = NgramModel::FromArpa(options.lm);
  options.beam = {.size = 1 << 20, .threshold = 1000, .history_threshold = 1000, .tidy_after = 8};

  for (int trial = 0; trial < 12; ++trial) {
    all.transitions = RandomTransitions(alphabet, random);
    options.lm_weight = std::to_string(1.2 * random.Uniform());
    options.word_score = std::to_string(random.Gaussian() + 1);
    options.silence_score = random.Gaussian() / 2;
    const LetterDecoder decoder(alphabet, all.transitions, options);
    all.weights = decoder.weights();
    Matrix scores = GaussianMatrix(trial == 11 ? 6 : trial % 6, alphabet.size(), random);
    for (float& score : scores.values()) score *= 2;
    const auto [words, score] = all.Best(scores);
    const Decoding found = decoder.Decode(scores);
    EXPECT_EQ(found.words, words) << "trial " << trial;
    EXPECT_NEAR(found.score, score, 1e-4) << "trial " << trial;
  }
}

std::vector<Alphabet> SeparatedAlphabets() {
  return {AlphabetOf("|ab"), AlphabetOf("ab|", "ctc", 1, "|"), AlphabetOf("a|b", "asg", 2)};
}

TEST(LetterSearch, IsExactWithALexiconAlone) {
  for (const Alphabet& alphabet : SeparatedAlphabets()) ExpectExactSearch(alphabet, Lm::kNone, true);
}

TEST(LetterSearch, IsExactWithAWordModel) {
  for (const Alphabet& alphabet : SeparatedAlphabets()) ExpectExactSearch(alphabet, Lm::kWords, true);
}

TEST(LetterSearch, IsExactWithoutASeparator) {
  ExpectExactSearch(AlphabetOf("ab"), Lm::kWords, true);
  ExpectExactSearch(AlphabetOf("ab", "asg", 2), Lm::kWords, true);
}

TEST(LetterSearch, IsExactWithACharacterModel) {
  for (const Alphabet& alphabet : SeparatedAlphabets()) {
    for (const bool has_lexicon : {false, true}) ExpectExactSearch(alphabet, Lm::kCharacters, has_lexicon);
  }
}

TEST(LetterSearch, SumsPathsWhereGreedyDecodingTakesOne) {
  const ScratchFolder folder;
  // The best path is two blanks, 0.36; the three that say "a" have 0.64.
  const Matrix scores(2, 3, {-30, std::log(0.4F), std::log(0.6F), -30, std::log(0.4F), std::log(0.6F)});
  EXPECT_THAT(LetterDecoder(AlphabetOf(" a"), {}, {}).Decode(scores).words, ElementsAre());
  const Decoding found =
      LetterDecoder(AlphabetOf(" a"), {}, OptionsWith("", folder.Put("words", "a\n"))).Decode(scores);
  EXPECT_THAT(found.words, ElementsAre("a"));
  EXPECT_NEAR(std::exp(found.score), 0.64, 1e-5);
}

TEST(LetterSearch, FindsSurroundedTargets) {
  Random random(1, "surround");
  const Words said = {"abba", "cc", "a", "a"};
  for (const char* surround : {"|", "#"}) {
    const Alphabet alphabet({{"|"}, {"a"}, {"b"}, {"c"}, {"#"}},
                            {.criterion = "asg", .separator = "", .repetitions = 2, .surround = surround});
    const Matrix scores = ScoresSaying(alphabet, said, 0.5, random), transitions(7, 7);
    EXPECT_EQ(LetterDecoder(alphabet, transitions, {}).Decode(scores).words, said);
    EXPECT_EQ(
        LetterDecoder(alphabet, transitions, OptionsWith(TestData("kenlm/tiny.arpa"))).Decode(scores).words,
        said);
  }
}

TEST(LetterSearch, LeavesOutAWordThatTheUtteranceEndsWithin) {
  const ScratchFolder folder;
  Random random(1, "cut");
  const Alphabet alphabet = AlphabetOf("|abc");
  LetterDecoderOptions options = OptionsWith("", folder.Put("words", "ab\ncccc\n"));
  options.beam.threshold = 2;
  const Decoding found =
      LetterDecoder(alphabet, {}, options).Decode(ScoresSaying(alphabet, {"ab", "cc"}, 0, random));
  EXPECT_THAT(found.words, ElementsAre("ab"));
  EXPECT_FALSE(found.complete);
}

Words TinyWords(int count, Random& random) {
  const Words all = SplitWords("a b ab ba aa bb cab abba baa cc ca bac abc acca c");
  Words words;
  while (words.size() < count) words.push_back(all[random.Below(all.size())]);
  return words;
}

TEST(LetterSearch, OldDoubtsDoNotFillTheBeam) {
  const ScratchFolder folder;
  Random random(1, "doubts");
  const Alphabet alphabet = AlphabetOf("|abc", "asg", 1);
  const Words said = SplitWords("a a a a a a a a cb");
  Matrix scores = ScoresSaying(alphabet, said, 0, random);
  for (float& score : scores.values()) score *= 3;
  for (int t = 0; t < 2; ++t) {
    // Each "a" might be a "b", and "cb" sounds at first like "ab".
    for (int word = 0; word < 8; ++word) scores(4 * word + t, 2) = 17.4;
    scores(32 + t, 1) = 21;
  }
  LetterDecoderOptions options = OptionsWith("", folder.Put("words", "a\nb\ncb\n"));
  options.beam.size = 20;
  const Decoding found = LetterDecoder(alphabet, Matrix(5, 5), options).Decode(scores);
  EXPECT_EQ(found.words, said);
  options.beam.history_threshold = 1000;
  EXPECT_LT(LetterDecoder(alphabet, Matrix(5, 5), options).Decode(scores).score, found.score - 10);
}

TEST(LetterSearch, TidyingChangesNothing) {
  Random random(1, "long");
  const Alphabet alphabet = AlphabetOf("|abc");
  const Matrix scores = ScoresSaying(alphabet, TinyWords(200, random), 2.5, random);
  const auto decode = [&](const BeamOptions& beam) {
    LetterDecoderOptions options = OptionsWith(TestData("kenlm/trie.binary"));
    options.beam = beam;
    return LetterDecoder(alphabet, {}, options).Decode(scores);
  };
  const Decoding plain = decode({.size = 50}), tidy = decode({.size = 50, .tidy_after = 10});
  EXPECT_GT(plain.words.size(), 150);
  EXPECT_EQ(tidy.words, plain.words);
  EXPECT_EQ(tidy.score, plain.score);
}

TEST(LetterSearch, AScorerBringsItsWeightsAndLimitsTheWords) {
  const ScratchFolder folder;
  Random random(1, "scorer");
  const std::string scorer = folder.Put(
      "lm.scorer",
      PackageScorer(ReadFile(TestData("kenlm/packed.binary")), 0.75, 1.5, {{3, 1, 2, 0}, {1, 2, 2, 1, 0}}));
  const Alphabet alphabet = AlphabetOf(" abc");
  LetterDecoderOptions options = OptionsWith(scorer);
  const LetterDecoder decoder(alphabet, {}, options);
  EXPECT_EQ(decoder.weights(), (SearchWeights{0.75, 1.5, 0}));
  EXPECT_THAT(decoder.Decode(ScoresSaying(alphabet, {"abba", "ca"}, 0, random)).words,
              ElementsAre("abba", "cab"));
  options.word_score = "0";
  EXPECT_EQ(LetterDecoder(alphabet, {}, options).weights(), (SearchWeights{0.75, 0, 0}));
  EXPECT_REFUSED(LetterDecoder(AlphabetOf("abc "), {}, options), "packaged for another alphabet");
  EXPECT_REFUSED(LetterDecoder(AlphabetOf(" bac"), {}, options), "packaged for another alphabet");
}

TEST(LetterSearch, SaysWhyItsPartsDoNotFit) {
  const ScratchFolder folder;
  const auto make = [&](const char* tokens, const std::string& lm, const char* lexicon = nullptr) {
    return LetterDecoder(AlphabetOf(tokens), {},
                         OptionsWith(lm, lexicon ? folder.Put("lexicon", lexicon) : ""));
  };
  const std::string lm = TestData("kenlm/tiny.arpa");
  EXPECT_REFUSED(make("|ABC", lm), "they are in another case");
  EXPECT_REFUSED(make("|xyz", lm), "cannot spell 16 of the 16 words");
  EXPECT_REFUSED(make("|ABC", lm, "AB\nCAB\n"), "has them in another case");
  EXPECT_REFUSED(make("|abc", lm, "\n"), "has no words");
  EXPECT_REFUSED(make("|abc", TestData("kenlm/packed.binary")), "list them in a lexicon");
  EXPECT_REFUSED(make("|ABC", EstimateArpa(folder, 2, {"a b | c"})), "has them in another case");
  EXPECT_EQ(make(" ABC", lm, "ab A B |\ncab C A B\nx X\n").description(),
            "beam search over 2 words, with a word 4-gram model");
  EXPECT_REFUSED(make("|abc", lm).Decode(Matrix(3, 4)), "4 scores a frame, but the model has 5 labels");
  EXPECT_REFUSED(make("|abc", lm).Decode(Matrix(1, 5, {0, NAN, 0, 0, 0})), "frame 0 has the score nan");
}

TEST(LetterSearch, CountsCharactersNotBytes) {
  TextErrors errors;
  errors.Add({"ɛte", "sɛn"}, {"ɛtesen"});
  EXPECT_EQ(errors.WordLine(), "%WER 100.00 [ 2 / 2, 0 ins, 1 del, 1 sub ]");
  EXPECT_EQ(errors.CharacterLine(), "%CER 28.57 [ 2 / 7, 0 ins, 1 del, 1 sub ]");
}

TEST(LetterSearch, TuningUndoesABiasWhateverTheThreads) {
  const ScratchFolder folder;
  Random random(1, "tuning");
  const Alphabet alphabet = AlphabetOf("|abc");
  Transcripts references;
  TableWriter<Matrix> writer("ark:" + folder / "scores");
  for (int i = 10; i < 30; ++i) {
    references.push_back({std::to_string(i), TinyWords(5, random)});
    Matrix scores = ScoresSaying(alphabet, references.back().value, 1, random);
    // Separators are too faint to be heard without a bonus for words.
    for (int t = 0; t < scores.rows(); ++t) scores(t, 0) -= 9;
    writer.Write(references.back().key, scores);
  }
  writer.Commit();
  LetterDecoderOptions options = OptionsWith(TestData("kenlm/tiny.arpa"));
  options.beam.size = 20;
  const LetterDecoder decoder(alphabet, {}, options);
  const auto tune = [&](int threads) {
    ThreadPool pool(threads);
    return TuneWeights(decoder, "ark:" + folder / "scores", references, {}, pool);
  };
  const std::vector<Trial> trials = tune(1), threaded = tune(3);
  const Trial& untuned = *std::ranges::find(trials, decoder.weights(), &Trial::weights);
  EXPECT_LT(trials[0].errors.words.total(), untuned.errors.words.total() - 5);
  EXPECT_GT(trials[0].weights.word_score - 3 * trials[0].weights.lm_weight, 0);
  ASSERT_EQ(trials.size(), threaded.size());
  for (size_t i = 0; i < trials.size(); ++i) {
    EXPECT_EQ(trials[i].weights, threaded[i].weights);
    EXPECT_EQ(trials[i].errors.CharacterLine(), threaded[i].errors.CharacterLine());
  }
}

}  // namespace
}  // namespace jebena

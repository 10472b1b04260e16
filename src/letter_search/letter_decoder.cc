#include "letter_search/letter_decoder.h"

#include <cmath>

#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "criteria/labels.h"
#include "letters/letter_model.h"
#include "lm/unknown_words.h"

namespace jebena {
namespace {

// Far beyond what a network or a user means, and far below where sums of floats overflow.
constexpr float kLargestScore = 1e15, kLargestWeight = 1e6;
// A batch of utterances ends at either: enough to keep the threads busy, and few enough to show progress.
constexpr size_t kSearchesPerThread = 16, kBatchScores = 1 << 24;

float Weight(const char* option, const std::string& text, double otherwise) {
  const float value = text.empty() ? static_cast<float>(otherwise) : TryParse<float>(text).value_or(NAN);
  if (!(std::abs(value) < kLargestWeight)) Fail("--{} takes a number, not {}", option, Excerpt(text));
  return value;
}

void Check(const LetterDecoderOptions& options) {
  if (options.lm_unit != "auto" && options.lm_unit != "word" && options.lm_unit != "char")
    Fail("--lm-unit takes auto, word or char, not {}", Excerpt(options.lm_unit));
  if (options.beam.size < 1) Fail("--beam-size must be at least 1");
  if (!(options.beam.threshold > 0)) Fail("--beam-threshold must be above 0");
  if (!(options.beam.history_threshold >= 0)) Fail("--history-threshold must not be negative");
  if (!(std::abs(options.silence_score) < kLargestWeight)) Fail("--silence-score is out of range");
}

}  // namespace

void LetterDecoderOptions::Register(Options& options) {
  options.Add("lm", &lm, "An n-gram model: in ARPA format, a KenLM binary or a DeepSpeech .scorer");
  options.Add(
      "lexicon", &lexicon,
      "The words that may be said, one a line, perhaps followed by its tokens; without it, those of a "
      "word model");
  options.Add("lm-unit", &lm_unit, "What the n-grams are made of: word, char, or auto to tell by its words");
  options.Add(
      "lm-weight", &lm_weight,
      "The factor of ln P(text): DeepSpeech's lm_alpha, or wav2letter's lmweight / 2.3026. By default a "
      "scorer's own, or else 1");
  options.Add("word-score", &word_score,
              "Added for each word. By default a scorer's own, 1 with another model, and 0 with none");
  options.Add("silence-score", &silence_score, "Added for each frame of the word separator");
  beam.Register(options);
}

LetterDecoder::LetterDecoder(Alphabet alphabet, Matrix transitions, const LetterDecoderOptions& options)
    : alphabet_(std::move(alphabet)), transitions_(std::move(transitions)), beam_(options.beam) {
  const int transition_size = alphabet_.is_asg() ? alphabet_.size() : 0;
  JEBENA_CHECK(transitions_.rows() == transition_size && transitions_.cols() == transition_size);
  Check(options);
  LanguageModel lm;
  if (!options.lm.empty()) lm = OpenLanguageModel(options.lm);
  const double usual = lm.ngrams ? 1 : 0;
  weights_ = {Weight("lm-weight", options.lm_weight, lm.package ? lm.package->alpha : usual),
              Weight("word-score", options.word_score, lm.package ? lm.package->beta : usual),
              options.silence_score};
  if (weights_.lm_weight < 0) Fail("--lm-weight must not be negative");
  if (lm.ngrams || !options.lexicon.empty()) PrepareSearch(options, lm);
  lm_ = std::move(lm.ngrams);
}

void LetterDecoder::PrepareSearch(const LetterDecoderOptions& options, const LanguageModel& lm) {
  const bool of_characters = lm.ngrams && (options.lm_unit == "auto" ? IsCharacterModel(*lm.ngrams, alphabet_)
                                                                     : options.lm_unit == "char");
  LmNumbering numbering;
  if (of_characters) numbering.of_tokens = LmNumbersOfTokens(alphabet_, *lm.ngrams, options.lm);
  if (of_characters && options.lexicon.empty()) {
    graph_.emplace(alphabet_, numbering);
  } else {
    const Vocabulary vocabulary = options.lexicon.empty() ? VocabularyOf(lm, options.lm, alphabet_)
                                                          : ReadVocabulary(options.lexicon, alphabet_);
    if (lm.ngrams && !of_characters)
      numbering.of_words = LmNumbersOfWords(vocabulary, *lm.ngrams, options.lm);
    for (const int word : numbering.of_words) {
      NgramScorer::State no_history;
      numbering.unigrams.push_back(NaturalScore(*lm.ngrams, no_history, word));
    }
    graph_.emplace(alphabet_, vocabulary, numbering);
    for (const std::string& word : vocabulary.words) words_.push_back(ComposeAccents(word));
  }
  description_ = fmt::format(
      "beam search over {} words, with {}", words_.empty() ? "any" : std::to_string(words_.size()),
      lm.ngrams ? fmt::format("a {} {}-gram model", of_characters ? "character" : "word", lm.ngrams->order())
                : "no language model");
}

void LetterDecoder::CheckScores(ConstMatrixView scores) const {
  if (scores.rows() > 0 && scores.cols() != alphabet_.size()) {
    Fail("there are {} scores a frame, but the model has {} labels; compute them with the same model",
         scores.cols(), alphabet_.size());
  }
  for (int t = 0; t < scores.rows(); ++t) {
    for (const float score : scores.Row(t)) {
      if (!(std::abs(score) < kLargestScore))
        Fail("frame {} has the score {}; the model's training may have diverged", t, score);
    }
  }
}

Decoding LetterDecoder::DecodeWith(std::optional<PrefixSearch>& search, ConstMatrixView scores,
                                   const SearchWeights& weights) const {
  if (is_greedy()) {
    if (scores.empty()) return {};
    const std::vector<int> path =
        BestLabels(scores, alphabet_.is_asg() ? transitions_.view() : ConstMatrixView());
    return {InReadingOrder(alphabet_.Words(path), alphabet_.order())};
  }
  if (!search) search.emplace(alphabet_, transitions_, *graph_, lm_.get(), beam_);
  const PrefixSearch::Result found = search->Run(scores, weights);
  return {WordsOf(found.outputs), found.score, found.complete};
}

std::vector<std::string> LetterDecoder::WordsOf(std::span<const int> outputs) const {
  if (words_.empty()) return InReadingOrder(alphabet_.Words(outputs), alphabet_.order());
  std::vector<std::string> words;
  for (const int word : outputs) words.push_back(Join(InScanOrder({words_[word]}, alphabet_.order()), ""));
  return InReadingOrder(words, alphabet_.order());
}

LetterDecoder::Stream::Stream(const LetterDecoder& decoder) : decoder_(decoder) {
  if (decoder.is_greedy()) return;
  search_.emplace(decoder.alphabet_, decoder.transitions_, *decoder.graph_, decoder.lm_.get(), decoder.beam_);
  search_->Begin(decoder.weights_);
}

void LetterDecoder::Stream::Advance(ConstMatrixView scores) {
  decoder_.CheckScores(scores);
  scores_.Append(scores);
  if (search_) search_->Advance(scores);
}

std::vector<std::string> LetterDecoder::Stream::WordsSoFar() const {
  return search_ ? decoder_.WordsOf(search_->BestSoFar()) : decoder_.Decode(scores()).words;
}

Decoding LetterDecoder::Stream::Finish() {
  const RowQueue ended = std::exchange(scores_, {});
  if (!search_) return decoder_.Decode(ended.All());
  const PrefixSearch::Result found = search_->Finish();
  search_->Begin(decoder_.weights_);
  return {decoder_.WordsOf(found.outputs), found.score, found.complete};
}

void LetterDecoder::CheckCovers(const std::string& transcripts) const {
  constexpr double kMostUnknown = 0.5;
  if (words_.empty()) return;
  SymbolTable known;
  for (const std::string& word : words_) known.Add(word);
  UnknownWordTally tally(known);
  bool knows_any = false;
  ForEachLineOfWords(transcripts, [&](const std::string& line) {
    for (const std::string& word : SplitWords(SplitFirstWord(line).second))
      knows_any |= tally.Find(word).has_value();
  });
  tally.Check(kMostUnknown);
  if (!knows_any && tally.num_unknown() > 0)
    Fail("it has none of them, such as {}; is it of another language?", tally.Examples());
}

Decoding LetterDecoder::Decode(ConstMatrixView scores) const {
  CheckScores(scores);
  std::optional<PrefixSearch> search;
  return DecodeWith(search, scores, weights_);
}

void LetterDecoder::DecodeTable(const std::string& rspecifier, std::span<const SearchWeights> weights,
                                ThreadPool& pool,
                                FunctionRef<void(const std::string&, std::span<const Decoding>)> use) const {
  SequentialReader<Matrix> reader(rspecifier);
  std::vector<std::optional<PrefixSearch>> searches(pool.size());
  std::optional<Entry<Matrix>> entry = reader.Next();
  if (!entry) Fail("{} has no utterances", rspecifier);
  const size_t each = weights.size(), batch_size = 1 + kSearchesPerThread * pool.size() / each;
  while (entry) {
    std::vector<Entry<Matrix>> batch;
    for (size_t held = 0; entry && batch.size() < batch_size && held < kBatchScores; entry = reader.Next()) {
      InContext("utterance " + entry->key, [&] { CheckScores(entry->value); });
      held += entry->value.values().size();
      batch.push_back(std::move(*entry));
    }
    std::vector<Decoding> results(batch.size() * each);
    pool.Run(static_cast<int>(results.size()), [&](int task, int worker) {
      results[task] = DecodeWith(searches[worker], batch[task / each].value, weights[task % each]);
    });
    for (size_t i = 0; i < batch.size(); ++i) use(batch[i].key, std::span(results).subspan(i * each, each));
  }
}

std::unique_ptr<LetterDecoder> ReadLetterDecoder(const std::string& model,
                                                 const LetterDecoderOptions& options) {
  LetterModel whole = ReadLetterModel(model);
  whole.NeedFrameScores();
  return std::make_unique<LetterDecoder>(std::move(whole.alphabet), std::move(whole.transitions), options);
}

}  // namespace jebena

// From a letter-based model's scores to words.
//
//   const LetterDecoder decoder(model.alphabet, model.transitions, options);
//   const std::vector<std::string> words = decoder.Decode(scores).words;
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/options.h"
#include "base/thread_pool.h"
#include "letter_search/prefix_search.h"
#include "matrix/row_queue.h"
#include "table/table.h"

namespace jebena {

// With neither a language model nor a lexicon, decoding is greedy: the text of the best single path.
struct LetterDecoderOptions {
  void Register(Options& options);

  std::string lm, lexicon;
  std::string lm_unit = "auto";
  // Numbers; or empty, for the defaults, which depend on the language model.
  std::string lm_weight, word_score;
  float silence_score = 0;
  BeamOptions beam;
};

struct Decoding {
  std::vector<std::string> words;
  double score = 0;  // As prefix_search.h defines it; 0 if greedy.
  // If not, the utterance ended within a word, which is left out.
  bool complete = true;
};

class LetterDecoder {
 public:
  // Loads the language model and the lexicon, and checks that they suit the alphabet and each other.
  LetterDecoder(Alphabet alphabet, Matrix transitions, const LetterDecoderOptions& options);
  LetterDecoder(const LetterDecoder&) = delete;

  bool is_greedy() const { return !graph_; }
  bool has_lm() const { return lm_ != nullptr; }
  const SearchWeights& weights() const { return weights_; }
  // One line, for a log.
  const std::string& description() const { return description_; }

  // Throws if it cannot write most of the words of a data directory's `text`.
  void CheckCovers(const std::string& transcripts) const;

  // `scores` is the network's raw output. Threads may call this at once.
  Decoding Decode(ConstMatrixView scores) const;

  // The same for scores that arrive in blocks. It refers to the decoder.
  class Stream {
   public:
    explicit Stream(const LetterDecoder& decoder);

    void Advance(ConstMatrixView scores);
    // Those since the last Finish.
    ConstMatrixView scores() const { return scores_.All(); }
    std::vector<std::string> WordsSoFar() const;
    // Begins a new utterance too.
    Decoding Finish();

   private:
    const LetterDecoder& decoder_;
    std::optional<PrefixSearch> search_;
    RowQueue scores_;
  };

  // Decodes every utterance of a table at each of several weights, a batch at a time, and hands over the
  // results in the table's order. They do not depend on the number of threads.
  void DecodeTable(const std::string& rspecifier, std::span<const SearchWeights> weights, ThreadPool& pool,
                   FunctionRef<void(const std::string& key, std::span<const Decoding>)> use) const;

 private:
  void PrepareSearch(const LetterDecoderOptions& options, const LanguageModel& lm);
  void CheckScores(ConstMatrixView scores) const;
  std::vector<std::string> WordsOf(std::span<const int> outputs) const;
  // `search` is made on first use.
  Decoding DecodeWith(std::optional<PrefixSearch>& search, ConstMatrixView scores,
                      const SearchWeights& weights) const;

  Alphabet alphabet_;
  Matrix transitions_;
  BeamOptions beam_;
  SearchWeights weights_;
  std::unique_ptr<NgramScorer> lm_;
  std::vector<std::string> words_;  // Empty if any letters may form a word.
  std::optional<SpellingGraph> graph_;
  std::string description_ = "greedy decoding";
};

// For the model in a file, whose network is not kept.
std::unique_ptr<LetterDecoder> ReadLetterDecoder(const std::string& model,
                                                 const LetterDecoderOptions& options);

}  // namespace jebena

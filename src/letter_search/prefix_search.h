// Beam search for the text that maximises
//
//   ln sum over the label paths that say it, of exp(path score)  +  lm_weight ln P(text)  +  word_score words
//
// A path's score is the sum of its frames' scores, silence_score for each frame of the separator, and with
// ASG its transitions. A hypothesis is all the paths so far that have the same text, place in the spelling
// graph and latest label. With CTC that is the prefix search of Graves (2008) and Hannun et al. (2014).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/options.h"
#include "letter_search/lm_memo.h"
#include "letter_search/spelling_graph.h"
#include "matrix/matrix.h"

namespace jebena {

struct SearchWeights {
  float lm_weight = 0, word_score = 0, silence_score = 0;

  bool operator==(const SearchWeights&) const = default;
};

struct BeamOptions {
  void Register(Options& options);

  int size = 500;
  float threshold = 25;
  // Between hypotheses that differ only in text that the language model has forgotten. They have the same
  // future, and without this their combinations would fill the beam of a long utterance.
  float history_threshold = 1;
  // A search tidies its memory when it holds this many language model answers, or spare links. No result
  // depends on it.
  int tidy_after = 1 << 18;
};

// Holds one thread's memory, which serves utterance after utterance. It refers to what it was given.
class PrefixSearch {
 public:
  struct Result {
    std::vector<int> outputs;  // Of the graph's arcs.
    double score;
    // If not, every hypothesis ended within a word, and this is the best without that word.
    bool complete;
  };

  // `lm` may be null. transitions(i, j) scores label i after label j.
  PrefixSearch(const Alphabet& alphabet, ConstMatrixView transitions, const SpellingGraph& graph,
               const NgramScorer* lm, const BeamOptions& options);

  // A row of finite scores for each frame. With CTC they are normalised here.
  Result Run(ConstMatrixView scores, const SearchWeights& weights);
  // The same in steps.
  void Begin(const SearchWeights& weights);
  void Advance(ConstMatrixView scores);
  std::vector<int> BestSoFar() const;
  Result Finish();

 private:
  using Arc = SpellingGraph::Arc;
  static constexpr int kNone = SpellingGraph::kNone;

  struct Hypothesis {
    // All that its future depends on.
    uint64_t StateHash() const;

    uint64_t text = 0;  // A hash of the outputs, which stands for them.
    float score = 0;    // Less the search's offset.
    int link = kNone;   // The latest output.
    int node = SpellingGraph::kRoot;
    int lm_state = 0;
    int label = kNone;
    int repeatable = kNone;  // The token that a repetition label would repeat.
  };
  struct Link {
    int earlier, output;
  };

  // IndexMap's Insert, for a table that is emptied at every frame.
  class FrameIndex {
   public:
    void Clear();
    int Insert(uint64_t hash, int index);

   private:
    struct Slot {
      uint64_t hash = 0;
      int index = 0;
      uint32_t stamp = 0;
    };
    std::vector<Slot> slots_ = std::vector<Slot>(256);
    uint32_t stamp_ = 1, size_ = 0;
  };

  void BeginFrame();
  void LoadScores(std::span<const float> scores);
  const float* TransitionsAfter(int label) const {
    return after_.RowData(label + 1 < after_.rows() ? label + 1 : 0);
  }
  void Stay(const Hypothesis& from);
  void Extend(const Hypothesis& from);
  void Repeat(const Hypothesis& from, int token, int times);
  float Bonus(const Arc& arc) const;
  Hypothesis Cross(Hypothesis from, const Arc& arc);
  void Offer(const Hypothesis& hypothesis);
  float ScoreOfLastPlace();
  void Prune();
  void Tidy();
  std::vector<int> OutputsOf(const Hypothesis& hypothesis) const;

  const Alphabet& alphabet_;
  const SpellingGraph& graph_;
  const NgramScorer* lm_;
  BeamOptions options_;
  // Row 0 is zeros. With ASG, row j + 1 has the transitions from label j.
  Matrix after_;
  std::optional<LmMemo> memo_;

  SearchWeights weights_;
  std::vector<float> frame_, ranking_;
  // The beam has its best first. The latest frame's are not pruned to it until another frame comes, since at
  // the end any of them may be the best that has finished its word.
  std::vector<Hypothesis> beam_, next_;
  std::vector<Link> links_;
  size_t live_links_ = 0;
  FrameIndex index_;
  std::vector<int> leaders_;
  float cutoff_ = 0;
  double offset_ = 0;
};

}  // namespace jebena

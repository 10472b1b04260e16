// The token sequences that a search may follow: words, each ended by a separator or by the utterance. Where
// separators also stand for silence, with ASG or a surround, there may be more of them before and after any
// word. If the alphabet has none, words follow each other directly. Blanks, repeated frames and repetition
// labels are the search's business.
#pragma once

#include <span>
#include <vector>

#include "letter_search/vocabulary.h"

namespace jebena {

// Where a language model is asked. At most one of the lists has numbers.
struct LmNumbering {
  std::vector<int> of_words, of_tokens;
  // For each of `of_words`, ln P(word) without history.
  std::vector<float> unigrams;
};

class SpellingGraph {
 public:
  static constexpr int kNone = -1;
  // Between words, and the start.
  static constexpr int kRoot = 0;

  struct Arc {
    int token = kNone;
    int next = kRoot;
    int output = kNone;  // A word of the vocabulary; without one, a token.
    int lm_word = kNone;
    // A part of a word is charged the best unigram that it can become, so that it competes fairly with whole
    // words. This is the change in that charge; over a word they sum to zero.
    float look_ahead = 0;
    bool begins_word = false;
  };

  // A tree of the vocabulary's spellings.
  SpellingGraph(const Alphabet& alphabet, const Vocabulary& vocabulary, const LmNumbering& lm);
  // Any tokens.
  SpellingGraph(const Alphabet& alphabet, const LmNumbering& lm);

  std::span<const Arc> Arcs(int node) const {
    return Range(nodes_[node].first_arc, nodes_[node].first_ending);
  }
  // The ways in which an utterance can end here: arcs to the root that have no token.
  std::span<const Arc> Endings(int node) const {
    return Range(nodes_[node].first_ending, nodes_[node + 1].first_arc);
  }

 private:
  struct Node {
    int first_arc, first_ending;
  };

  std::span<const Arc> Range(int first, int last) const {
    return {arcs_.data() + first, arcs_.data() + last};
  }
  void AddNode(std::span<const Arc> arcs, std::span<const Arc> endings);

  std::vector<Node> nodes_;  // And an empty one after the last.
  std::vector<Arc> arcs_;
};

}  // namespace jebena

// A language model as lattice rescoring sees it: a deterministic acceptor of words, made on demand.
#pragma once

namespace jebena {

// A scorer numbers the states that it is led to, so one should serve one utterance and no more.
class WordScorer {
 public:
  struct Step {
    float cost;  // Infinite if the word cannot come here.
    int next;
  };

  virtual ~WordScorer() = default;
  virtual int Start() = 0;
  virtual Step Advance(int state, int word) = 0;
  virtual float FinalCost(int state) = 0;
};

}  // namespace jebena

// From a chain model's scores to words: the programs from latgen-faster-mapped to lattice-to-ctm-conf, as
// one.
#pragma once

#include "bundle/chain_parts.h"
#include "bundle/live_search.h"
#include "decoder/bayes_risk.h"
#include "decoder/composed_graph.h"
#include "hmm/transition_model.h"

namespace jebena {

class ChainDecoder {
 public:
  ChainDecoder(const ChainParts& parts, std::shared_ptr<const TransitionModel> transitions,
               double frame_seconds);
  // Shares the other's graphs, and may serve another thread.
  ChainDecoder(const ChainDecoder& other) : ChainDecoder(other.model_) {}

  void Begin();
  void Advance(ConstMatrixView scores);
  LiveSearch::Guess BestSoFar() const;
  // Of each frame of the best path so far.
  std::vector<int> PhonesSoFar() const;
  int frames() const { return frames_; }
  std::vector<RecognizedWord> Finish();

 private:
  struct Model;

  explicit ChainDecoder(std::shared_ptr<const Model> model);
  CompactLattice WordLattice();
  // If the graph has word pieces, the words are numbered in `joined`.
  std::vector<TimedWord> BestWords(CompactLattice lattice, SymbolTable& joined) const;

  std::shared_ptr<const Model> model_;
  std::optional<ComposedGraph> composed_;
  BeamSearch search_;
  int frames_ = 0;
  bool has_path_ = false;
};

}  // namespace jebena

// HCLG with the costs of another language model in place of its own, word by word as it is searched.
#pragma once

#include <optional>

#include "decoder/lazy_graph.h"
#include "lm/fst_scorer.h"
#include "wfst/index_map.h"

namespace jebena {

class RescoredGraph final : public LazyGraph {
 public:
  // The grammars must outlive it.
  RescoredGraph(const SearchGraph& graph, const WordAcceptor& own, const WordAcceptor& other)
      : graph_(graph), own_grammar_(own), other_grammar_(other) {}

  void Tidy() override;
  int num_pdfs() const override { return graph_.num_pdfs(); }
  float final_cost(int state) const override;

 private:
  struct Place {
    int state, own, other;
  };

  int Find(Place place);
  void MakeArcs(int state) override;

  const SearchGraph& graph_;
  const WordAcceptor &own_grammar_, &other_grammar_;
  mutable std::optional<FstScorer> own_, other_;
  IndexMap histories_, index_;
  int num_histories_ = 0;
  std::vector<Place> places_;  // By state.
};

}  // namespace jebena

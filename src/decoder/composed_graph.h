// HCL composed with G while it is searched, for a graph that would be too large to make whole.
//
// A state is a pair (h, g). HCL writes a word only once its phones have told it apart, so each h has the set
// of words that it can write next. A pair whose g takes none of them is never made. Otherwise the cost of
// their summed probability is paid at once, and paid back on the way out: that changes no path's cost, and
// lets the beam see the language model early. G backs off only where that set begins to narrow, so that each
// path exists once.
#pragma once

#include <memory>

#include "decoder/lazy_graph.h"
#include "wfst/index_map.h"

namespace jebena {

class GraphFactors {
 public:
  // G backs off on arcs whose input is epsilon. The sets of words are small if HCL numbers them as OpenFst's
  // look-ahead FSTs do; any other numbering is as right, and slower.
  GraphFactors(SearchGraph hcl, Fst grammar);

  const SearchGraph& hcl() const { return hcl_; }
  const SearchGraph& grammar() const { return grammar_; }
  bool HaveSameWords(int h, int other) const { return set_of_[h] == set_of_[other]; }
  // Of the arcs of g for the words of h, and of ending, all together. Infinite if there is none.
  float CostAhead(int h, int g) const;

 private:
  // Of labels, from `first` to `second` inclusive. The end of the sentence has a label too.
  using Interval = std::pair<int, int>;

  std::span<const Interval> Set(int index) const {
    return {intervals_.data() + set_begins_[index], intervals_.data() + set_begins_[index + 1]};
  }
  void FindSets();
  int Unite(int h);
  float SumOfArcs(size_t begin, size_t end) const;

  SearchGraph hcl_, grammar_;
  std::vector<int> set_of_;  // By h.
  std::vector<size_t> set_begins_;
  std::vector<Interval> intervals_;
  std::vector<float> sums_;  // A binary tree over the probabilities of G's arcs.
};

// One search's view of the product.
class ComposedGraph final : public LazyGraph {
 public:
  explicit ComposedGraph(std::shared_ptr<const GraphFactors> factors) : factors_(std::move(factors)) {}

  void Tidy() override;
  int num_pdfs() const override { return factors_->hcl().num_pdfs(); }
  float final_cost(int state) const override;

 private:
  enum Stage : uint8_t { kBetweenWords, kBackedOff, kInWord };
  struct Pair {
    uint64_t Key() const { return uint64_t{1} * h << 33 | uint64_t{1} * g << 2 | stage; }

    int h, g;
    Stage stage;
    float paid = 0;  // Ahead of time.
  };

  // kNoState if it leads nowhere.
  int Find(Pair pair);
  void MakeArcs(int state) override;
  bool Follow(const Pair& from, std::span<const Arc> arcs);

  std::shared_ptr<const GraphFactors> factors_;
  IndexMap index_;
  std::vector<Pair> pairs_;  // By state.
  std::vector<Arc> made_;
};

}  // namespace jebena

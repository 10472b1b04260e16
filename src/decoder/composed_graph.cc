#include "decoder/composed_graph.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "wfst/algorithms.h"

namespace jebena {
namespace {

constexpr int kEndLabel = INT32_MAX;
// The set of all words stands in for that of a state on a cycle.
constexpr int kAllWords = 0, kUnvisited = -1;

// As a SearchGraph, its word arcs are the emitting ones, and back-off leads to higher states.
SearchGraph GrammarForSearch(Fst grammar) {
  SortArcs(grammar, Side::kInput);
  int highest = 0;
  for (const Fst::State& state : grammar.states) {
    if (!state.arcs.empty()) highest = std::max(highest, state.arcs.back().input);
  }
  if (constexpr int kMostWords = 1 << 27; highest > kMostWords)
    Fail("the grammar has the label {}; it is damaged", highest);
  return {grammar, std::vector<int>(highest + 1)};
}

// Never 0 for an arc that exists, and never so large that sums overflow.
float ProbabilityOf(float cost) {
  return cost == kInfiniteCost ? 0 : std::exp(-std::clamp(cost, -60.0F, 60.0F));
}

const SearchGraph::Arc* FirstFrom(std::span<const SearchGraph::Arc> arcs, int label) {
  return std::to_address(std::ranges::lower_bound(arcs, label, {}, &SearchGraph::Arc::transition));
}

}  // namespace

GraphFactors::GraphFactors(SearchGraph hcl, Fst grammar)
    : hcl_(std::move(hcl)), grammar_(GrammarForSearch(std::move(grammar))) {
  if (hcl_.start() == kNoState || grammar_.start() == kNoState) Fail("the graph or its grammar is empty");
  FindSets();
  const size_t count = grammar_.arcs().size();
  sums_.resize(2 * count);
  for (size_t i = 0; i < count; ++i) sums_[count + i] = ProbabilityOf(grammar_.arcs()[i].cost);
  for (size_t i = count; i-- > 1;) sums_[i] = sums_[2 * i] + sums_[2 * i + 1];
}

// Depth first, along the arcs that write no word.
void GraphFactors::FindSets() {
  intervals_ = {{1, kEndLabel}};
  set_begins_ = {0, 1};
  set_of_.assign(hcl_.num_states(), kUnvisited);
  std::vector<std::pair<int, size_t>> path;  // States, and how many of their arcs are done.
  const auto enter = [&](int h) {
    if (set_of_[h] != kUnvisited) return;
    set_of_[h] = kAllWords;
    path.emplace_back(h, 0);
  };
  for (int root = 0; root < hcl_.num_states(); ++root) {
    for (enter(root); !path.empty();) {
      const int h = path.back().first;
      if (const size_t done = path.back().second++; done == hcl_.Arcs(h).size()) {
        set_of_[h] = Unite(h);
        path.pop_back();
      } else if (const SearchGraph::Arc& arc = hcl_.Arcs(h)[done]; arc.word == kEpsilon) {
        enter(arc.next);
      }
    }
  }
}

// Returns the number of h's set, which is a successor's if that is the same.
int GraphFactors::Unite(int h) {
  const auto is_silent = [&](const SearchGraph::Arc& arc) { return arc.word == kEpsilon && arc.next != h; };
  std::vector<Interval> all, merged;
  for (const SearchGraph::Arc& arc : hcl_.Arcs(h)) {
    if (arc.word != kEpsilon) all.emplace_back(arc.word, arc.word);
    if (is_silent(arc)) std::ranges::copy(Set(set_of_[arc.next]), std::back_inserter(all));
  }
  if (hcl_.final_cost(h) != kInfiniteCost) all.emplace_back(kEndLabel, kEndLabel);
  std::ranges::sort(all);
  for (const Interval& next : all) {
    if (merged.empty() || next.first - 1 > merged.back().second) merged.push_back(next);
    merged.back().second = std::max(merged.back().second, next.second);
  }
  for (const SearchGraph::Arc& arc : hcl_.Arcs(h)) {
    if (is_silent(arc) && std::ranges::equal(Set(set_of_[arc.next]), merged)) return set_of_[arc.next];
  }
  intervals_.insert(intervals_.end(), merged.begin(), merged.end());
  set_begins_.push_back(intervals_.size());
  return static_cast<int>(set_begins_.size()) - 2;
}

float GraphFactors::SumOfArcs(size_t begin, size_t end) const {
  float sum = 0;
  for (begin += sums_.size() / 2, end += sums_.size() / 2; begin < end; begin /= 2, end /= 2) {
    if (begin % 2 == 1) sum += sums_[begin++];
    if (end % 2 == 1) sum += sums_[--end];
  }
  return sum;
}

// Walks the two sorted lists together, each jumping to the other's place.
float GraphFactors::CostAhead(int h, int g) const {
  std::span<const Interval> words = Set(set_of_[h]);
  std::span<const SearchGraph::Arc> arcs = grammar_.EmittingArcs(g);
  float sum = !words.empty() && words.back().second == kEndLabel ? ProbabilityOf(grammar_.final_cost(g)) : 0;
  const SearchGraph::Arc* base = grammar_.arcs().data();
  while (!arcs.empty()) {
    words = {std::ranges::lower_bound(words, arcs[0].transition, {}, &Interval::second), words.end()};
    if (words.empty()) break;
    const SearchGraph::Arc* begin = FirstFrom(arcs, words[0].first);
    arcs = {std::ranges::upper_bound(arcs, words[0].second, {}, &SearchGraph::Arc::transition), arcs.end()};
    sum += SumOfArcs(begin - base, arcs.data() - base);
  }
  return -std::log(sum);
}

void ComposedGraph::Tidy() {
  constexpr size_t kStatesKept = 1 << 20;
  if (!pairs_.empty() && pairs_.size() < kStatesKept) return;
  Clear();
  index_ = {};
  pairs_.clear();
  Find({factors_->hcl().start(), factors_->grammar().start(), kBetweenWords});
}

int ComposedGraph::Find(Pair pair) {
  if (const int known = index_.Find(pair.Key()); known != IndexMap::kAbsent) return known;
  if (pair.stage == kInWord) pair.paid = factors_->CostAhead(pair.h, pair.g);
  if (pair.paid == kInfiniteCost) return kNoState;
  pairs_.push_back(pair);
  return index_.Insert(pair.Key(), AddState(pair.Key()));
}

float ComposedGraph::final_cost(int state) const {
  const Pair& pair = pairs_[state];
  return factors_->hcl().final_cost(pair.h) + factors_->grammar().final_cost(pair.g) - pair.paid;
}

// Returns whether any of the arcs narrows the set of words.
bool ComposedGraph::Follow(const Pair& from, std::span<const Arc> arcs) {
  const auto add = [&](Arc arc, Pair to) {
    if ((arc.next = Find(to)) == kNoState) return;
    arc.cost += pairs_[arc.next].paid - from.paid;
    made_.push_back(arc);
  };
  const auto [h, g, stage, paid] = from;
  const std::span<const Arc> words = factors_->grammar().EmittingArcs(g);
  bool narrows = false;
  for (const Arc& arc : arcs) {
    if (arc.word == kEpsilon && stage != kInWord && factors_->HaveSameWords(h, arc.next)) {
      if (stage == kBetweenWords) add(arc, {arc.next, g, stage});
      continue;
    }
    narrows = true;
    if (arc.word == kEpsilon) {
      add(arc, {arc.next, g, kInWord});
      continue;
    }
    for (const Arc* word = FirstFrom(words, arc.word);
         word != std::to_address(words.end()) && word->transition == arc.word; ++word)
      add({arc.pdf, arc.cost + word->cost, 0, arc.transition, word->word},
          {arc.next, word->next, kBetweenWords});
  }
  return narrows;
}

void ComposedGraph::MakeArcs(int state) {
  const Pair from = pairs_[state];
  const SearchGraph& hcl = factors_->hcl();
  made_.clear();
  bool narrows = Follow(from, hcl.EmittingArcs(from.h));
  const size_t emitting = made_.size();
  narrows |= Follow(from, hcl.EpsilonArcs(from.h));
  if (from.stage != kInWord && (narrows || hcl.final_cost(from.h) != kInfiniteCost)) {
    for (Arc back_off : factors_->grammar().EpsilonArcs(from.g)) {
      back_off.next = Find({from.h, back_off.next, kBackedOff});
      made_.push_back(back_off);
    }
  }
  SetArcs(state, made_, emitting);
}

}  // namespace jebena

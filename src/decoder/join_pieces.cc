#include "decoder/join_pieces.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/word_pieces.h"
#include "decoder/lattice_ops.h"
#include "wfst/algorithms.h"

namespace jebena {

bool HasPieces(const SymbolTable& symbols) {
  return std::ranges::any_of(symbols.Numbers(), [&](int n) { return ContinuesWord(symbols.Symbol(n)); });
}

CompactLattice JoinPieces(CompactLattice lattice, const SymbolTable& pieces, SymbolTable& words) {
  using Arc = CompactLattice::Arc;
  struct Begun {
    std::string text;
    Arc arc;
    bool is_whole = false;
  };
  constexpr int kMostWordsOfOneStart = 100;
  words.Add("<eps>");
  Connect(lattice);
  SortLattice(lattice);
  const std::vector<double> to_end = CostsToEnd(lattice);
  const auto continues = [&](const Arc& arc) {
    return arc.label == kEpsilon || ContinuesWord(pieces.Symbol(arc.label));
  };
  const auto text_of = [&](const Arc& arc) {
    return std::string(arc.label == kEpsilon ? "" : WithoutMark(pieces.Symbol(arc.label)));
  };
  const auto ways_on = [&](const Begun& word) {
    const CompactLattice::State& state = lattice.states[word.arc.next];
    std::multimap<double, Begun> ways;
    double after_end = state.final_cost.total();
    for (const Arc& piece : state.arcs) {
      const double onward = piece.cost.total() + to_end[piece.next];
      if (!continues(piece)) {
        after_end = std::min(after_end, onward);
        continue;
      }
      Begun longer = {word.text + text_of(piece),
                      {kEpsilon, word.arc.cost + piece.cost, word.arc.transitions, piece.next}};
      std::ranges::copy(piece.transitions, std::back_inserter(longer.arc.transitions));
      ways.emplace(word.arc.cost.total() + onward, std::move(longer));
    }
    if (std::isfinite(after_end))
      ways.emplace(word.arc.cost.total() + after_end, Begun{word.text, word.arc, true});
    return ways;
  };

  CompactLattice result = lattice;
  for (int s = 0; s < lattice.num_states(); ++s) {
    result.states[s].arcs.clear();
    for (const Arc& first : lattice.states[s].arcs) {
      if (continues(first) && s != lattice.start) continue;
      // Each word that has been begun is finished in the best way, and leaves its other ways for later. They
      // wait in order of the best path through them.
      std::multimap<double, Begun> waiting = {{0, {text_of(first), first}}};
      for (int count = 0; count < kMostWordsOfOneStart && !waiting.empty(); ++count) {
        Begun word = std::move(waiting.extract(waiting.begin()).mapped());
        while (!word.is_whole) {
          std::multimap<double, Begun> ways = ways_on(word);
          word = std::move(ways.extract(ways.begin()).mapped());
          waiting.merge(ways);
        }
        word.arc.label = word.text.empty() ? kEpsilon : words.Add(word.text);
        result.states[s].arcs.push_back(std::move(word.arc));
      }
    }
  }
  Connect(result);
  SortLattice(result);
  return result;
}

}  // namespace jebena

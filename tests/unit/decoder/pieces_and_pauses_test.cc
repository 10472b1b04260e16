#include "base/text.h"
#include "base/word_pieces.h"
#include "decoder/flat_start.h"
#include "decoder/join_pieces.h"
#include "decoder/lattice_ops.h"
#include "support/support.h"

namespace jebena {
namespace {

// The words and transitions of every path, with its cost.
using SpeltPaths = std::multimap<std::pair<std::vector<std::string>, std::vector<int>>, float>;

void AddSpeltPaths(const CompactLattice& lattice, const SymbolTable& symbols, int state,
                   const PathContents& so_far, SpeltPaths& paths) {
  if (const auto& end = lattice.states[state]; end.is_final()) {
    paths.insert({{JoinPieces(SplitWords(symbols.Sentence(so_far.words))), so_far.transitions},
                  (so_far.cost + end.final_cost).total()});
  }
  for (const CompactLattice::Arc& arc : lattice.states[state].arcs) {
    PathContents longer = so_far;
    longer.words.push_back(arc.label);
    longer.transitions.insert(longer.transitions.end(), arc.transitions.begin(), arc.transitions.end());
    longer.cost = longer.cost + arc.cost;
    AddSpeltPaths(lattice, symbols, arc.next, longer, paths);
  }
}

SymbolTable FourPieces() {
  SymbolTable pieces;
  for (const char* piece : {"<eps>", "a", "bc", "\uffedd", "\uffedef"}) pieces.Add(piece);
  return pieces;
}

TEST(JoinPieces, KeepsEveryPath) {
  const SymbolTable pieces = FourPieces();
  Random random(0, "join");
  for (int n = 0; n < 50; ++n) {
    CompactLattice lattice = {0, std::vector<CompactLattice::State>(7)};
    for (int s = 0; s < 6; ++s) {
      for (const int next : {s + 1, random.Between(s + 1, 6)})
        lattice.states[s].arcs.push_back(
            {random.Between(1, 4), {1.F * random.Below(9), 0}, {random.Below(99)}, next});
    }
    lattice.states[6].final_cost = lattice.states[random.Between(1, 6)].final_cost = {1, 0};
    SymbolTable words;
    const CompactLattice joined = JoinPieces(lattice, pieces, words);
    EXPECT_FALSE(HasPieces(words));
    SpeltPaths before, after;
    AddSpeltPaths(lattice, pieces, lattice.start, {}, before);
    AddSpeltPaths(joined, words, joined.start, {}, after);
    EXPECT_THAT(after, testing::UnorderedElementsAreArray(before));
  }
}

TEST(JoinPieces, KeepsTheBestOfCountlessSpellings) {
  constexpr int kLength = 60;
  CompactLattice lattice = {0, std::vector<CompactLattice::State>(kLength + 1)};
  for (int s = 0; s < kLength; ++s) lattice.states[s].arcs = {{3, {0, 0}, {}, s + 1}, {4, {0, 0}, {}, s + 1}};
  lattice.states[kLength / 2].arcs[0].cost.graph = 1;
  lattice.states[kLength].final_cost = {0, 0};
  SymbolTable words;
  const CompactLattice joined = JoinPieces(lattice, FourPieces(), words);
  EXPECT_LT(joined.states[joined.start].arcs.size(), 1000);
  EXPECT_EQ(ContentsOf(BestPath(joined)).cost.total(), 0);
}

// A character for every five frames: loud, a weak consonant, or the background.
std::string PausesOf(const std::string& clip, float background) {
  std::vector<float> levels;
  for (const char c : clip) levels.insert(levels.end(), 5, c == 'X' ? 80 : c == 'x' ? 70 : background);
  const std::vector<bool> pauses = FindPauses(levels, 27);
  std::string found;
  for (size_t t = 2; t < pauses.size(); t += 5) found += pauses[t] ? '.' : 'X';
  return found;
}

TEST(FindPauses, TakesLongQuietButNoClosureOrConsonant) {
  for (const float background : {-50.F, 40.F, 62.F})
    EXPECT_EQ(PausesOf("..XXxX.XX.....XXxx...........", background), "..XXXXXXX.....XXXX...........");
  EXPECT_EQ(PausesOf("XXxXXXxXX", 0), "XXXXXXXXX");
  EXPECT_EQ(PausesOf("", 0), "");
}

}  // namespace
}  // namespace jebena

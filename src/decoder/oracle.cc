#include "decoder/oracle.h"

#include <utility>

#include "matrix/matrix.h"

namespace jebena {
namespace {

// The best way on from a state, with some of the reference's words behind.
struct WayOn {
  bool IsBetter(const WayOn& other) const {
    return std::pair(errors, cost) < std::pair(other.errors, other.cost);
  }

  int errors = INT32_MAX / 2;
  float cost = 0;
  int arc = -1;  // None if it deletes a word, or ends.
  bool takes_word = false;
};

}  // namespace

OraclePath FindOracle(const CompactLattice& lattice, std::vector<int> reference,
                      const std::set<int>& wildcards) {
  const auto counts = [&](int word) { return word != kEpsilon && !wildcards.contains(word); };
  std::erase_if(reference, [&](int word) { return !counts(word); });
  const int length = static_cast<int>(reference.size());
  BasicMatrix<WayOn> ways(lattice.num_states(), length + 1);
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    const CompactLattice::State& state = lattice.states[s];
    if (state.is_final()) ways(s, length) = {0, state.final_cost.total()};
    for (int done = length; done >= 0; --done) {
      const auto offer = [&](const WayOn& rest, int errors, float cost, int arc, bool takes_word) {
        if (const WayOn way{rest.errors + errors, rest.cost + cost, arc, takes_word};
            way.IsBetter(ways(s, done)))
          ways(s, done) = way;
      };
      for (int a = 0; a < std::ssize(state.arcs); ++a) {
        const CompactLattice::Arc& arc = state.arcs[a];
        if (counts(arc.label) && done < length)
          offer(ways(arc.next, done + 1), arc.label != reference[done] ? 1 : 0, arc.cost.total(), a, true);
        offer(ways(arc.next, done), counts(arc.label) ? 1 : 0, arc.cost.total(), a, false);
      }
      if (done < length) offer(ways(s, done + 1), 1, 0, -1, true);
    }
  }

  OraclePath oracle{.path = {0, {}}, .words = {}, .reference_words = length};
  int s = lattice.start;
  for (int done = 0; ways(s, done).arc >= 0 || ways(s, done).takes_word;) {
    const WayOn& way = ways(s, done);
    if (way.takes_word) ++done;
    if (way.arc < 0) {
      ++oracle.deletions;
      continue;
    }
    CompactLattice::Arc arc = lattice.states[s].arcs[way.arc];
    if (counts(arc.label)) oracle.words.push_back(arc.label);
    if (way.takes_word && arc.label != reference[done - 1]) ++oracle.substitutions;
    if (!way.takes_word && counts(arc.label)) ++oracle.insertions;
    s = std::exchange(arc.next, oracle.path.num_states() + 1);
    oracle.path.states.emplace_back().arcs.push_back(std::move(arc));
  }
  oracle.path.states.push_back({{}, lattice.states[s].final_cost, lattice.states[s].final_transitions});
  return oracle;
}

}  // namespace jebena

#include "chain/den_graph.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace jebena {

std::vector<float> DenominatorStartProbabilities(const Fst& den) {
  constexpr int kFrames = 100;
  if (den.start == kNoState) Fail("the denominator graph is empty");
  const int size = den.num_states();

  std::vector<double> arc_probabilities, totals;
  for (const Fst::State& state : den.states) {
    double total = std::exp(-state.final_cost);
    for (const Arc& arc : state.arcs) total += arc_probabilities.emplace_back(std::exp(-arc.cost));
    if (!(total > 0 && total < 100)) {
      Fail("the ways out of state {} have a total probability of {}: this is no denominator graph",
           totals.size(), total);
    }
    totals.push_back(total);
  }

  std::vector<double> now(size), next(size), average(size);
  now[den.start] = 1;
  for (int frame = 0; frame < kFrames; ++frame) {
    const double* probability = arc_probabilities.data();
    for (int s = 0; s < size; ++s) {
      average[s] += now[s] / kFrames;
      const double share = now[s] / totals[s];
      for (const Arc& arc : den.states[s].arcs) next[arc.next] += share * *probability++;
    }
    const double sum = std::accumulate(next.begin(), next.end(), 0.0);
    if (!(sum > 0)) Fail("no path of the denominator graph is longer than {} frames", frame);
    for (int s = 0; s < size; ++s) now[s] = std::exchange(next[s], 0) / sum;
  }
  return {average.begin(), average.end()};
}

}  // namespace jebena

#include "chain/den_graph.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "chain/expand_phones.h"
#include "chain/lumping.h"
#include "wfst/algorithms.h"

namespace jebena {

Fst MakeDenominatorFst(const Fst& phone_lm, const ContextDependency& tree, const TransitionModel& model) {
  Fst den = ExpandPhones(phone_lm, tree, model, /*with_transition_costs=*/true);
  for (Fst::State& state : den.states) {
    std::erase_if(state.arcs, [](const Arc& arc) { return arc.cost == kInfiniteCost; });
  }
  Connect(den);
  if (den.start == kNoState) Fail("no path of the phone language model reaches a final state");
  RelabelWithPdfs(model, den);
  return LumpStates(std::move(den));
}

Fst MakeNormalizationFst(const Fst& den) {
  const std::vector<float> start_probabilities = DenominatorStartProbabilities(den);
  // By label and destination. A supervision takes the cost of the best path, so the best arc is enough.
  std::map<std::pair<int, int>, float> first_arcs;
  Fst result = den;
  for (int s = 0; s < den.num_states(); ++s) {
    result.states[s].final_cost = 0;
    if (start_probabilities[s] == 0) continue;
    for (const Arc& arc : den.states[s].arcs) {
      float& best = first_arcs.try_emplace({arc.input, arc.next}, kInfiniteCost).first->second;
      best = std::min(best, arc.cost - std::log(start_probabilities[s]));
    }
  }
  result.start = result.AddState();
  result.states.back().final_cost = -std::log(std::ranges::max(start_probabilities));
  for (const auto& [key, cost] : first_arcs)
    result.AddArc(result.start, {key.first, key.first, cost, key.second});
  Connect(result);
  SortArcs(result, Side::kInput);
  return result;
}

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

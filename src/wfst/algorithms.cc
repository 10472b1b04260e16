#include "wfst/algorithms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/progress.h"

namespace jebena {

void SortArcs(Fst& fst, Side side) {
  const auto key = [side](const Arc& arc) {
    return side == Side::kInput ? std::pair(arc.input, arc.output) : std::pair(arc.output, arc.input);
  };
  for (Fst::State& state : fst.states) {
    if (!std::ranges::is_sorted(state.arcs, {}, key)) std::ranges::stable_sort(state.arcs, {}, key);
  }
}

void Project(Fst& fst, Side side) {
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) arc.input = arc.output = side == Side::kInput ? arc.input : arc.output;
  }
}

void EraseLabels(Fst& fst, Side side, std::vector<int> labels, std::optional<float> penalty) {
  std::ranges::sort(labels);
  const auto label = side == Side::kInput ? &Arc::input : &Arc::output;
  const auto listed = [&](const Arc& arc) { return std::ranges::binary_search(labels, arc.*label); };
  if (penalty == kInfiniteCost) {
    for (Fst::State& state : fst.states) std::erase_if(state.arcs, listed);
    return Connect(fst);
  }
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) {
      if (!listed(arc)) continue;
      if (penalty) {
        arc.cost += *penalty;
      } else {
        arc.*label = kEpsilon;
      }
    }
  }
}

void AddLoopsBeforeOutputs(Fst& fst, const std::vector<int>& inputs, const std::vector<int>& outputs) {
  if (inputs.size() != outputs.size()) {
    Fail("the loops have {} inputs and {} outputs; the lists must be equally long", inputs.size(),
         outputs.size());
  }
  for (int s = 0; s < fst.num_states(); ++s) {
    const Fst::State& state = fst.states[s];
    const auto has_output = [](const Arc& arc) { return arc.output != kEpsilon; };
    if (!state.is_final() && std::ranges::none_of(state.arcs, has_output)) continue;
    for (size_t i = 0; i < inputs.size(); ++i) fst.AddArc(s, {inputs[i], outputs[i], 0, s});
  }
}

CostRange StateCostRange(const Fst& fst, Semiring semiring) {
  if (fst.states.empty()) return {0, 0};
  CostRange range = {-kInfiniteCost, kInfiniteCost};
  for (const Fst::State& state : fst.states) {
    float cost = state.final_cost;
    for (const Arc& arc : state.arcs) cost = std::min(cost, arc.cost);
    if (semiring == Semiring::kLog && cost != kInfiniteCost) {
      double sum = std::exp(cost - state.final_cost);
      for (const Arc& arc : state.arcs) sum += std::exp(cost - arc.cost);
      cost -= static_cast<float>(std::log(sum));
    }
    range = {std::max(range.highest, cost), std::min(range.lowest, cost)};
  }
  return range;
}

// Let M hold the arcs' probabilities, with a final probability as an arc back to the start. If M v = k v,
// then giving an arc from s to t the probability p v[t] / v[s] makes each state sum to k, and the factors
// cancel along every path. Power iteration finds v; adding a part of the old v stops it from cycling.
void PushSpecial(Fst& fst, float tolerance) {
  if (fst.start == kNoState) return;
  struct Entry {
    int from, to;
    double probability;
  };
  std::vector<Entry> matrix;
  for (int s = 0; s < fst.num_states(); ++s) {
    const Fst::State& state = fst.states[s];
    for (const Arc& arc : state.arcs) matrix.push_back({s, arc.next, std::exp(-double{arc.cost})});
    if (state.is_final()) matrix.push_back({s, fst.start, std::exp(-double{state.final_cost})});
  }

  constexpr int kMostIterations = 2000;
  constexpr double kDamping = 0.2;
  std::vector<double> v(fst.num_states(), 1), product(v.size());
  for (Progress progress("rounds of pushing"); progress.done() < kMostIterations; progress.Advance()) {
    std::ranges::fill(product, 0);
    for (const Entry& entry : matrix) product[entry.from] += entry.probability * v[entry.to];
    double least = HUGE_VAL, most = 0, v_sum = 0, product_sum = 0;
    for (size_t s = 0; s < v.size(); ++s) {
      least = std::min(least, product[s] / v[s]);
      most = std::max(most, product[s] / v[s]);
      v_sum += v[s];
      product_sum += product[s];
    }
    if (most <= least * std::exp(tolerance)) break;
    for (size_t s = 0; s < v.size(); ++s) v[s] = product[s] / product_sum + kDamping * v[s] / v_sum;
  }

  for (int s = 0; s < fst.num_states(); ++s) {
    Fst::State& state = fst.states[s];
    for (Arc& arc : state.arcs) arc.cost += static_cast<float>(std::log(v[s] / v[arc.next]));
    state.final_cost += static_cast<float>(std::log(v[s] / v[fst.start]));
  }
}

}  // namespace jebena

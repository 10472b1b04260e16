#include "wfst/algorithms.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jebena {

Fst LinearAcceptor(const std::vector<int>& labels) {
  Fst fst;
  fst.start = fst.AddState();
  for (const int label : labels) {
    const int next = fst.AddState();
    fst.AddArc(next - 1, {label, label, 0, next});
  }
  fst.states.back().final_cost = 0;
  return fst;
}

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

void EraseInputLabels(Fst& fst, const std::vector<int>& labels) {
  std::vector<int> sorted = labels;
  std::ranges::sort(sorted);
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) {
      if (std::ranges::binary_search(sorted, arc.input)) arc.input = kEpsilon;
    }
  }
}

Fst Reverse(const Fst& fst) {
  if (fst.start == kNoState) return {};
  Fst reversed;
  reversed.start = 0;
  reversed.states.resize(fst.num_states() + 1);
  reversed.states[fst.start + 1].final_cost = 0;
  for (int s = 0; s < fst.num_states(); ++s) {
    const Fst::State& state = fst.states[s];
    if (state.is_final()) reversed.AddArc(0, {kEpsilon, kEpsilon, state.final_cost, s + 1});
    for (const Arc& arc : state.arcs) reversed.AddArc(arc.next + 1, {arc.input, arc.output, arc.cost, s + 1});
  }
  return reversed;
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
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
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

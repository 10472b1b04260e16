#include "criteria/labels.h"

namespace jebena {

void WeighArcs(ConstMatrixView transitions, Acceptor& acceptor) {
  if (transitions.empty()) return;
  for (Acceptor::Arc& arc : acceptor.arcs)
    arc.log_weight = transitions(acceptor.states[arc.to].label, acceptor.states[arc.from].label);
}

Acceptor AllPaths(ConstMatrixView transitions) {
  Acceptor acceptor;
  for (int to = 0; to < transitions.rows(); ++to) {
    acceptor.states.push_back({to, 0, 0});
    for (int from = 0; from < transitions.rows(); ++from)
      acceptor.arcs.push_back({from, to, transitions(to, from)});
  }
  return acceptor;
}

// Of equal paths, the earlier arcs win.
std::vector<int> BestStates(const Acceptor& acceptor, ConstMatrixView scores) {
  const int count = static_cast<int>(acceptor.states.size());
  if (count == 0 || scores.empty()) return {};
  const auto weight = [](float log_weight) {
    return log_weight <= Acceptor::kImpossible ? -INFINITY : log_weight;
  };
  BasicMatrix<int> came_from(scores.rows(), count);
  std::vector<double> totals(count), next(count);
  for (int s = 0; s < count; ++s)
    totals[s] = weight(acceptor.states[s].start) + scores(0, acceptor.states[s].label);
  for (int t = 1; t < scores.rows(); ++t, totals.swap(next)) {
    std::ranges::fill(next, -INFINITY);
    for (const auto& [from, to, log_weight] : acceptor.arcs) {
      const double total = totals[from] + log_weight + scores(t, acceptor.states[to].label);
      if (!(total > next[to])) continue;
      next[to] = total;
      came_from(t, to) = from;
    }
  }
  for (int s = 0; s < count; ++s) totals[s] += weight(acceptor.states[s].final);
  std::vector<int> path(scores.rows(), static_cast<int>(std::ranges::max_element(totals) - totals.begin()));
  if (std::isinf(totals[path.back()])) return {};
  for (int t = scores.rows() - 1; t > 0; --t) path[t - 1] = came_from(t, path[t]);
  return path;
}

Labels BestLabels(ConstMatrixView scores, ConstMatrixView transitions) {
  Labels path = BestStates(AllPaths(transitions), scores);
  for (int t = 0; transitions.empty() && t < scores.rows(); ++t)
    path.push_back(static_cast<int>(std::ranges::max_element(scores.Row(t)) - scores.Row(t).begin()));
  path.erase(std::unique(path.begin(), path.end()), path.end());
  if (transitions.empty()) std::erase(path, scores.cols() - 1);
  return path;
}

}  // namespace jebena

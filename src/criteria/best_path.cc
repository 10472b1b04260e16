#include "criteria/criteria.h"

namespace jebena {
namespace {

template <class Values>
int Best(const Values& values) {
  return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

Labels WithoutRepeats(Labels path) {
  path.erase(std::unique(path.begin(), path.end()), path.end());
  return path;
}

}  // namespace

Labels CtcBestPath(ConstMatrixView scores) {
  Labels path(scores.rows());
  for (int t = 0; t < scores.rows(); ++t) path[t] = Best(scores.Row(t));
  path = WithoutRepeats(std::move(path));
  std::erase(path, scores.cols() - 1);
  return path;
}

Labels AsgBestPath(ConstMatrixView scores, ConstMatrixView transitions) {
  if (scores.empty()) return {};
  const int labels = scores.cols();
  BasicMatrix<int> came_from(scores.rows(), labels);
  std::vector<double> totals(scores.Row(0).begin(), scores.Row(0).end()), next(labels), ways(labels);
  for (int t = 1; t < scores.rows(); ++t) {
    for (int to = 0; to < labels; ++to) {
      for (int from = 0; from < labels; ++from) ways[from] = totals[from] + transitions(to, from);
      came_from(t, to) = Best(ways);
      next[to] = ways[came_from(t, to)] + scores(t, to);
    }
    totals.swap(next);
  }
  Labels path(scores.rows(), Best(totals));
  for (int t = scores.rows() - 1; t > 0; --t) path[t - 1] = came_from(t, path[t]);
  return WithoutRepeats(std::move(path));
}

}  // namespace jebena

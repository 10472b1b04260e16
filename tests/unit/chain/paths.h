// Small models, and graph algorithms by brute force.
#pragma once

#include <cmath>
#include <map>

#include "chain/make_supervision.h"
#include "support/support.h"
#include "unit/hmm/small_models.h"

namespace jebena {

// The costs of all paths of each label sequence.
using PathCosts = std::map<std::vector<int>, std::vector<double>>;

inline PathCosts AllPaths(const Fst& fst, size_t longest = 100) {
  PathCosts paths;
  std::vector<int> labels;
  const auto walk = [&](const auto& self, int s, double cost) -> void {
    if (fst.states[s].is_final()) paths[labels].push_back(cost + fst.states[s].final_cost);
    if (labels.size() == longest) return;
    for (const Arc& arc : fst.states[s].arcs) {
      labels.push_back(arc.input);
      self(self, arc.next, cost + arc.cost);
      labels.pop_back();
    }
  };
  walk(walk, fst.start, 0);
  return paths;
}

inline double ProbabilityOf(const std::vector<double>& costs) {
  double sum = 0;
  for (const double cost : costs) sum += std::exp(-cost);
  return sum;
}

// Phones 1 to 4. Each pdf depends on the pdf class and on whether the phone at `position` is odd, and phones
// 3 and 4 share theirs.
inline ContextDependency ParityTree(int width, int centre, int position) {
  std::vector<TreeNode> by_phone(1);
  for (const int first : {0, 4, 8, 8}) {
    const auto by_class = [](int pdf) {
      return TreeNode::Table(kPdfClassKey, {TreeNode::Leaf(pdf), TreeNode::Leaf(pdf + 1)});
    };
    by_phone.push_back(TreeNode::Split(position, {1, 3}, by_class(first), by_class(first + 2)));
  }
  return {width, centre, TreeNode::Table(centre, by_phone)};
}

// In the chain topology.
inline std::vector<int> PdfLabels(const ContextDependency& tree, const std::vector<int>& phones,
                                  const std::vector<int>& lengths) {
  std::vector<int> labels;
  for (int i = 0; i < phones.size(); ++i) {
    const std::vector<int> window = ContextWindow(phones, i, tree.context_width(), tree.central_position());
    for (int f = 0; f < lengths[i]; ++f) labels.push_back(tree.Pdf(window, f > 0) + 1);
  }
  return labels;
}

inline Supervision SmallSupervision(const IntPairs& phones, const SupervisionOptions& options = {1, 1}) {
  const ContextDependency tree = ParityTree(2, 1, 0);
  return MakeSupervision(TimedPhones::FromAlignment(phones), tree, {tree, SmallChainTopology()}, options)
      .value();
}

}  // namespace jebena

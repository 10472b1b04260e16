#include "hmm/tree_builder.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/function_ref.h"
#include "base/log.h"
#include "base/options.h"

namespace jebena {
namespace {

using SeenContext = std::pair<const Context, GaussianStats>;

struct BestSplit {
  double gain = 0;
  int key = 0;
  const std::vector<int>* yes_values = nullptr;
};

struct GrowingLeaf {
  TreeNode* node = nullptr;
  int origin = 0;  // The leaf of the unsplit tree that it comes from.
  std::vector<const SeenContext*> contexts;
  GaussianStats sum;
  BestSplit split;
};

void ForEachLeaf(TreeNode& node, FunctionRef<void(TreeNode&)> visit) {
  if (node.kind == TreeNode::kLeaf) visit(node);
  for (TreeNode& child : node.children) ForEachLeaf(child, visit);
}

// Empty if a context lacks the key, which then cannot be asked about.
std::map<int, GaussianStats> SumByValue(const GrowingLeaf& leaf, int key) {
  std::map<int, GaussianStats> sums;
  for (const SeenContext* seen : leaf.contexts) {
    const std::optional<int> value = ValueOf(seen->first, key);
    if (!value) return {};
    sums[*value].Add(seen->second);
  }
  return sums;
}

// Of questions that gain the same, the first wins.
BestSplit FindBestSplit(const GrowingLeaf& leaf, const Questions& questions, double variance_floor) {
  const double unsplit = leaf.sum.LogLikelihood(variance_floor);
  BestSplit best;
  GaussianStats yes, no;
  for (const auto& [key, sets] : questions.by_key) {
    const std::map<int, GaussianStats> by_value = SumByValue(leaf, key);
    if (by_value.size() < 2) continue;
    for (const std::vector<int>& set : sets) {
      yes.count = 0;
      yes.moments.clear();
      for (const auto& [value, sum] : by_value) {
        if (std::ranges::binary_search(set, value)) yes.Add(sum);
      }
      if (yes.count == 0 || yes.count == leaf.sum.count) continue;
      no = leaf.sum;
      no.Add(yes, -1);
      const double gain = yes.LogLikelihood(variance_floor) + no.LogLikelihood(variance_floor) - unsplit;
      if (gain > best.gain) best = {gain, key, &set};
    }
  }
  return best;
}

class TreeGrower {
 public:
  TreeGrower(TreeNode& root, const TreeStats& stats) : floor_(stats.variance_floor()) {
    ForEachLeaf(root, [&](TreeNode& node) {
      if (node.pdf >= leaves_.size()) leaves_.resize(node.pdf + 1);
      leaves_[node.pdf].node = &node;
      leaves_[node.pdf].origin = node.pdf;
    });
    for (const SeenContext& seen : stats.contexts()) Put(seen, leaves_[LeafOf(root, seen.first)]);
  }

  // Returns the smallest gain of a split that was made, or 0.
  double Split(const Questions& questions, const std::set<int>& splittable_phones,
               const TreeOptions& options) {
    for (GrowingLeaf& leaf : leaves_) {
      if (leaf.contexts.empty()) continue;
      const int phone = *ValueOf(leaf.contexts[0]->first, options.context.central_position);
      if (splittable_phones.contains(phone)) leaf.split = FindBestSplit(leaf, questions, floor_);
    }
    double smallest = 0;
    while (options.max_leaves == 0 || leaves_.size() < options.max_leaves) {
      const auto best = std::ranges::max_element(leaves_, {}, [](auto& leaf) { return leaf.split.gain; });
      const double gain = best->split.gain;
      if (gain <= std::max(options.min_gain, 0.0)) break;
      smallest = smallest == 0 ? gain : std::min(smallest, gain);
      total_gain_ += gain;
      SplitLeaf(static_cast<int>(best - leaves_.begin()), questions);
    }
    return smallest;
  }

  // Makes the merges that lose at most `max_loss`, and more if they lead to a multiple of `multiple` leaves.
  void MergeLeaves(double max_loss, int multiple) {
    std::vector<GaussianStats> points;
    IntSets groups(leaves_.size());
    for (int l = 0; l < num_leaves(); ++l) {
      points.push_back(leaves_[l].sum);
      groups[leaves_[l].origin].push_back(l);
    }
    std::vector<ClusterMerge> merges = MergeBottomUp(std::move(points), groups, floor_);
    size_t count = 0;
    while (count < merges.size() && merges[count].loss <= max_loss) ++count;
    const size_t rounded = count + (leaves_.size() - count) % multiple;
    merges.resize(rounded <= merges.size() ? rounded : count);

    // A leaf joins a lower one, whose pdf is therefore known by then.
    std::vector<int> joins(leaves_.size(), -1);
    for (const ClusterMerge& merge : merges) {
      joins[merge.from] = merge.into;
      total_gain_ -= merge.loss;
    }
    for (int l = 0, pdf = 0; l < num_leaves(); ++l) {
      leaves_[l].node->pdf = joins[l] < 0 ? pdf++ : leaves_[joins[l]].node->pdf;
    }
  }

  int num_leaves() const { return static_cast<int>(leaves_.size()); }
  double total_gain() const { return total_gain_; }

 private:
  static void Put(const SeenContext& seen, GrowingLeaf& leaf) {
    leaf.contexts.push_back(&seen);
    leaf.sum.Add(seen.second);
  }

  void SplitLeaf(int index, const Questions& questions) {
    const GrowingLeaf parent = std::move(leaves_[index]);
    TreeNode& node = *parent.node;
    node = TreeNode::Split(parent.split.key, *parent.split.yes_values, TreeNode::Leaf(index),
                           TreeNode::Leaf(num_leaves()));
    leaves_.emplace_back();
    for (TreeNode& child : node.children) leaves_[child.pdf] = {&child, parent.origin, {}, {}, {}};
    for (const SeenContext* seen : parent.contexts) Put(*seen, leaves_[LeafOf(node, seen->first)]);
    for (const TreeNode& child : node.children) {
      leaves_[child.pdf].split = FindBestSplit(leaves_[child.pdf], questions, floor_);
    }
  }

  double floor_;
  double total_gain_ = 0;
  std::vector<GrowingLeaf> leaves_;
};

}  // namespace

void TreeOptions::Register(Options& options) {
  context.Register(options);
  options.Add("max-leaves", &max_leaves, "Stop splitting at this many leaves; 0 sets no limit");
  options.Add("thresh", &min_gain, "A split must gain more log-likelihood than this");
  options.Add("cluster-thresh", &max_merge_loss,
              "Merge leaves at up to this loss; 0 merges none, and -1 means the smallest gain of a split");
  options.Add("round-num-leaves", &round_num_leaves, "Go on merging until the count is a multiple of 8");
}

ContextDependency BuildTree(const TreeStats& stats, const std::vector<TreeRoot>& roots,
                            const Questions& questions, const Topology& topology,
                            const TreeOptions& options) {
  stats.CheckShape(options.context);
  if (options.max_leaves < 0) Fail("--max-leaves must not be negative");
  std::set<int> splittable_phones;
  for (const TreeRoot& root : roots) {
    if (root.split) splittable_phones.insert(root.phones.begin(), root.phones.end());
  }
  TreeNode root = UnsplitTree(roots, topology, options.context.central_position);
  TreeGrower grower(root, stats);
  const double smallest_gain = grower.Split(questions, splittable_phones, options);
  const double split_gain = grower.total_gain();
  const double max_loss = options.max_merge_loss < 0 ? smallest_gain : options.max_merge_loss;
  grower.MergeLeaves(max_loss > 0 ? max_loss : -std::numeric_limits<double>::infinity(),
                     options.round_num_leaves ? 8 : 1);

  ContextDependency tree(options.context.width, options.context.central_position, std::move(root));
  double frames = 0, splittable_frames = 0;
  for (const auto& [context, sums] : stats.contexts()) {
    frames += sums.count;
    const std::optional<int> phone = ValueOf(context, options.context.central_position);
    if (phone && splittable_phones.contains(*phone)) splittable_frames += sums.count;
  }
  Log("Split into {} leaves and merged them into {}; the gain is {:.6g} per frame over {} frames",
      grower.num_leaves(), tree.num_pdfs(), grower.total_gain() / frames, frames);
  if (splittable_frames > 0) {
    Log("Including just phones that were split, improvement is {:.6g} per frame over {} frames.",
        split_gain / splittable_frames, splittable_frames);
  }
  return tree;
}

}  // namespace jebena

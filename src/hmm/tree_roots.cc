#include "hmm/tree_roots.h"

#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

std::vector<int> PhonesOfRoots(std::span<const TreeRoot> roots) {
  std::vector<int> phones;
  for (const TreeRoot& root : roots) phones.insert(phones.end(), root.phones.begin(), root.phones.end());
  return phones;
}

// Tells the roots apart by a table if each is one phone, and else by halving them.
TreeNode ChooseRoot(std::span<const TreeRoot> roots, const Topology& topology, int key, int& num_leaves) {
  const std::vector<int> phones = PhonesOfRoots(roots);
  if (roots.size() == 1) {
    if (roots[0].shared) return TreeNode::Leaf(num_leaves++);
    std::vector<TreeNode> by_class;
    for (const int phone : phones) {
      while (by_class.size() < topology.NumPdfClasses(phone))
        by_class.push_back(TreeNode::Leaf(num_leaves++));
    }
    return TreeNode::Table(kPdfClassKey, std::move(by_class));
  }
  if (phones.size() == roots.size()) {
    std::vector<TreeNode> by_phone(std::ranges::max(phones) + 1);
    for (size_t r = 0; r < roots.size(); ++r) {
      by_phone[phones[r]] = ChooseRoot(roots.subspan(r, 1), topology, key, num_leaves);
    }
    return TreeNode::Table(key, std::move(by_phone));
  }
  const size_t half = roots.size() / 2;
  TreeNode yes = ChooseRoot(roots.first(half), topology, key, num_leaves);
  TreeNode no = ChooseRoot(roots.subspan(half), topology, key, num_leaves);
  return TreeNode::Split(key, PhonesOfRoots(roots.first(half)), std::move(yes), std::move(no));
}

}  // namespace

std::vector<TreeRoot> ReadTreeRoots(const std::string& name) {
  std::vector<TreeRoot> roots;
  ForEachLine(name, [&](const std::string& line) {
    const std::vector<std::string> words = SplitWords(line);
    if (words.size() < 3 || (words[0] != "shared" && words[0] != "not-shared") ||
        (words[1] != "split" && words[1] != "not-split")) {
      Fail("expected 'shared' or 'not-shared', 'split' or 'not-split', and phone numbers");
    }
    TreeRoot root{{}, words[0] == "shared", words[1] == "split"};
    for (size_t w = 2; w < words.size(); ++w) root.phones.push_back(Parse<int>(words[w]));
    std::ranges::sort(root.phones);
    roots.push_back(std::move(root));
  });
  return roots;
}

TreeNode UnsplitTree(const std::vector<TreeRoot>& roots, const Topology& topology, int central_position) {
  const std::vector<int> phones = PhonesOfRoots(roots);
  for (const int phone : phones) topology.HmmOf(phone);
  for (const int phone : topology.phones()) {
    if (const auto count = std::ranges::count(phones, phone); count != 1) {
      Fail("phone {} is in {} of the phone sets; each phone of the topology must be in one", phone, count);
    }
  }
  int num_leaves = 0;
  return ChooseRoot(roots, topology, central_position, num_leaves);
}

ContextDependency MonophoneTree(const Topology& topology, const std::vector<std::vector<int>>& phone_sets) {
  std::vector<TreeRoot> roots;
  for (const std::vector<int>& set : phone_sets) roots.push_back({set});
  if (phone_sets.empty()) {
    for (const int phone : topology.phones()) roots.push_back({{phone}});
  }
  return {1, 0, UnsplitTree(roots, topology, 0)};
}

}  // namespace jebena

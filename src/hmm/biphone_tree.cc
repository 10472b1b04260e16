#include "hmm/biphone_tree.h"

#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "hmm/tree_roots.h"

namespace jebena {

BiphoneCounts BiphoneCounts::FromFile(const std::string& name, int64_t least) {
  BiphoneCounts counts = {{}, least};
  ForEachLine(name, [&](const std::string& line) {
    std::vector<int> fields;
    for (const std::string& word : SplitWords(line)) fields.push_back(Parse<int>(word));
    if (fields.size() != 2 && fields.size() != 3)
      Fail("expected one or two phones and a count, found {}", Excerpt(line));
    if (fields.size() == 3) counts.pairs[{fields[0], fields[1]}] += fields[2];
  });
  if (counts.pairs.empty()) Fail("{} counts no pair of phones", name);
  return counts;
}

bool BiphoneCounts::IsRare(const std::vector<int>& left_set, const std::vector<int>& set) const {
  int64_t sum = 0;
  for (const int left : left_set) {
    for (const int phone : set) {
      if (const auto found = pairs.find({left, phone}); found != pairs.end()) sum += found->second;
    }
  }
  return sum < least;
}

ContextDependency BiphoneTree(const Topology& topology, std::vector<std::vector<int>> phone_sets,
                              const std::vector<int>& context_free, const BiphoneCounts& counts) {
  constexpr int kLeft = 0, kCentre = 1;
  MonophoneTree(topology, phone_sets);  // Checks the sets.
  if (phone_sets.empty()) {
    for (const int phone : topology.phones()) phone_sets.push_back({phone});
  }
  const size_t table_size = std::ranges::max(topology.phones()) + 1;
  int num_pdfs = 0;
  std::vector<TreeNode> by_phone(table_size);
  for (const std::vector<int>& set : phone_sets) {
    int classes = 0;
    for (const int phone : set) classes = std::max(classes, topology.NumPdfClasses(phone));
    const auto new_pdfs = [&] {
      std::vector<TreeNode> leaves(classes);
      for (TreeNode& leaf : leaves) leaf = TreeNode::Leaf(num_pdfs++);
      return TreeNode::Table(kPdfClassKey, std::move(leaves));
    };
    // A chain of questions, which ends with the start of an utterance and the rare contexts.
    TreeNode node = new_pdfs();
    if (std::ranges::find_first_of(set, context_free) == set.end()) {
      for (std::vector<int> left : std::span(phone_sets).subspan(context_free.empty() ? 0 : 1)) {
        if (counts.IsRare(left, set)) continue;
        std::ranges::sort(left);
        node = TreeNode::Split(kLeft, std::move(left), new_pdfs(), std::move(node));
      }
    }
    for (const int phone : set) by_phone[phone] = node;
  }
  return {2, kCentre, TreeNode::Table(kCentre, std::move(by_phone))};
}

}  // namespace jebena

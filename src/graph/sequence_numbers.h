#pragma once

#include <vector>

#include "wfst/index_map.h"

namespace jebena {

// Numbers short sequences in order of first appearance.
class SequenceNumbers {
 public:
  // The sequence's place in `list`, to which it is added if it is new.
  int Of(const std::vector<int>& sequence, std::vector<std::vector<int>>& list) {
    int node = 0;
    for (const int item : sequence) {
      node = children_.Insert(PairKey(node, item), static_cast<int>(numbers_.size()));
      if (node == numbers_.size()) numbers_.push_back(-1);
    }
    if (numbers_[node] < 0) {
      numbers_[node] = static_cast<int>(list.size());
      list.push_back(sequence);
    }
    return numbers_[node];
  }

 private:
  IndexMap children_;
  std::vector<int> numbers_ = {-1};  // By node of the trie.
};

}  // namespace jebena

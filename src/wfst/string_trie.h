// Label sequences as integers: equal sequences have equal ids, and appending a label takes constant time.
#pragma once

#include <vector>

#include "wfst/index_map.h"

namespace jebena {

class StringTrie {
 public:
  static constexpr int kEmpty = 0;

  // Appending epsilon changes nothing.
  int Append(int string, int label) {
    if (label == 0) return string;
    const int id = children_.Insert(PairKey(string, label), size());
    if (id == size()) nodes_.push_back({string, label, Length(string) + 1});
    return id;
  }
  int Length(int string) const { return nodes_[string].length; }
  int CommonPrefix(int a, int b) const;
  int WithoutFirst(int count, int string);
  std::vector<int> Labels(int string) const;
  // The number of ids given out.
  int size() const { return static_cast<int>(nodes_.size()); }

 private:
  struct Node {
    int parent, label, length;
  };

  std::vector<Node> nodes_ = {{kEmpty, 0, 0}};
  IndexMap children_;
  std::vector<int> scratch_;
};

}  // namespace jebena

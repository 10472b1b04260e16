#include "wfst/string_trie.h"

namespace jebena {

int StringTrie::CommonPrefix(int a, int b) const {
  if (a == kEmpty || b == kEmpty) return kEmpty;
  while (a != b) {
    int& longer = Length(a) > Length(b) ? a : b;
    longer = nodes_[longer].parent;
  }
  return a;
}

int StringTrie::WithoutFirst(int count, int string) {
  if (count == 0) return string;
  scratch_.clear();
  for (; Length(string) > count; string = nodes_[string].parent) scratch_.push_back(nodes_[string].label);
  int rest = kEmpty;
  for (auto label = scratch_.rbegin(); label != scratch_.rend(); ++label) rest = Append(rest, *label);
  return rest;
}

std::vector<int> StringTrie::Labels(int string) const {
  std::vector<int> labels(Length(string));
  for (; string != kEmpty; string = nodes_[string].parent) labels[Length(string) - 1] = nodes_[string].label;
  return labels;
}

}  // namespace jebena

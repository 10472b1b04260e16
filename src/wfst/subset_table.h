// The states of a determinised graph, found by the subsets of input states that they stand for.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/random.h"
#include "wfst/index_map.h"

namespace jebena {

// An Element has a `state`, a `string` of labels not yet emitted, and `bool CostIsNear(const Element&)`.
// Costs are left out of the hash because they are compared with a tolerance.
template <class Element>
class SubsetTable {
 public:
  int size() const { return static_cast<int>(same_hash_.size()); }
  size_t num_elements() const { return elements_.size(); }
  // Valid until the next Insert.
  std::span<const Element> operator[](int id) const {
    return {elements_.data() + bounds_[id], elements_.data() + bounds_[id + 1]};
  }

  // The subset's id; new subsets are numbered in turn. Its elements must be in order of state.
  int Insert(std::span<const Element> subset) {
    return Insert(subset, [](const Element& a, const Element& b) { return a.CostIsNear(b); });
  }
  // With a comparison of costs in place of CostIsNear.
  template <class Near>
  int Insert(std::span<const Element> subset, const Near& near) {
    uint64_t hash = 0;
    for (const Element& element : subset) hash = MixBits(hash + PairKey(element.state + 1, element.string));
    const auto same = [&](const Element& a, const Element& b) {
      return a.state == b.state && a.string == b.string && near(a, b);
    };
    for (int id = first_with_hash_.Insert(hash, size()); id != size(); id = same_hash_[id]) {
      if (std::ranges::equal((*this)[id], subset, same)) return id;
      if (same_hash_[id] == IndexMap::kAbsent) same_hash_[id] = size();
    }
    elements_.insert(elements_.end(), subset.begin(), subset.end());
    bounds_.push_back(elements_.size());
    same_hash_.push_back(IndexMap::kAbsent);
    return size() - 1;
  }

 private:
  std::vector<Element> elements_;
  std::vector<size_t> bounds_ = {0};
  IndexMap first_with_hash_;
  std::vector<int> same_hash_;  // The next subset with that hash.
};

}  // namespace jebena

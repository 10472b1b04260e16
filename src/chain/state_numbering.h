// For building a graph whose states stand for something, by exploring it from the start.
#pragma once

#include <map>
#include <vector>

namespace jebena {

// Numbers keys in order of first appearance. A loop up to size() is thus a breadth-first search.
template <class Key>
class StateNumbering {
 public:
  int Number(const Key& key) {
    const auto [place, is_new] = numbers_.try_emplace(key, size());
    if (is_new) keys_.push_back(&place->first);
    return place->second;
  }
  // The reference stays valid.
  const Key& operator[](int number) const { return *keys_[number]; }
  int size() const { return static_cast<int>(keys_.size()); }

 private:
  std::map<Key, int> numbers_;
  std::vector<const Key*> keys_;
};

}  // namespace jebena

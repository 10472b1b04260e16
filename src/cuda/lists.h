// Items sorted into lists by a key, so that each thread gathers its own and no two add to the same place.
#pragma once

#include <numeric>

#include "cuda/queue.h"

namespace jebena::gpu {

template <class T>
struct HostLists {
  // Puts item(i) into list key(i), or into none for kNone, for each i below `count` in turn.
  template <class Key, class Item>
  HostLists(int lists, size_t count, const Key& key, const Item& item) : first(lists + 1) {
    for (size_t i = 0; i < count; ++i) first[key(i) + 1] += key(i) != kNone ? 1 : 0;
    std::partial_sum(first.begin(), first.end(), first.begin());
    items.resize(first.back());
    std::vector<int> next = first;
    for (size_t i = 0; i < count; ++i) {
      if (key(i) != kNone) items[next[key(i)]++] = item(i);
    }
  }

  std::span<const T> operator[](int list) const {
    return {items.data() + first[list], items.data() + first[list + 1]};
  }

  std::vector<int> first;
  std::vector<T> items;
};

// Lists of the numbers themselves.
template <class Key>
HostLists<int> GroupNumbers(int lists, size_t count, const Key& key) {
  return {lists, count, key, [](size_t i) { return static_cast<int>(i); }};
}

template <class T>
class ListBuffers {
 public:
  ListBuffers(Queue& queue, const HostLists<T>& host)
      : first_(queue.Send(host.first)), items_(queue.Send(host.items)) {}

  Lists<T> operator*() const { return {*first_, *items_}; }

 private:
  Buffer<int> first_;
  Buffer<T> items_;
};

}  // namespace jebena::gpu

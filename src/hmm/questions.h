// The questions that a tree may ask. Each is a set: "is the value of this key in it?"
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "hmm/tree_stats.h"

namespace jebena {

using IntSets = std::vector<std::vector<int>>;

// One set of numbers per line, as in lang/phones/sets.int. Each comes back sorted.
IntSets ReadIntSets(const std::string& name);
void WriteIntSets(const std::string& name, const IntSets& sets);

// Finds phones that sound alike, judged by the given pdf classes. The phones of a set stay together. Returns
// the given sets and every cluster on the way to joining them all, the broadest first.
IntSets ClusterPhones(const TreeStats& stats, const IntSets& phone_sets, std::span<const int> pdf_classes,
                      const ContextOptions& shape);

struct Questions {
  // The phone sets for every position, and "is it at most n?" for the pdf class.
  static Questions Compile(const Topology& topology, IntSets phone_sets, int context_width);
  static Questions Read(Reader& in);
  void Write(Writer& out) const;

  std::map<int, IntSets> by_key;
};

}  // namespace jebena

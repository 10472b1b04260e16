// What a node reads, such as "Append(Offset(a, -1), Sum(Scale(0.5, b), c))". Every supported expression is
// held in one normal form: parts side by side, each a sum of scaled and shifted nodes.
#pragma once

#include <string>
#include <vector>

#include "engine/graph.h"

namespace jebena {

struct Term {
  int SourceTime(int time) const { return fixed_time ? offset : time + offset; }
  bool operator==(const Term&) const = default;

  std::string node;
  int offset = 0;
  bool fixed_time = false;  // ReplaceIndex(node, t, offset): the same frame at all times.
  float scale = 1;
  bool optional = false;  // IfDefined(node): zero where it cannot be computed.
};

struct Descriptor {
  static Descriptor Parse(std::string_view text);
  std::string ToString() const;
  bool operator==(const Descriptor&) const = default;

  std::vector<std::vector<Term>> parts;
};

}  // namespace jebena

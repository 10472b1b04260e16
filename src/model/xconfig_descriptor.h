// The value of a layer's input= option.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace jebena::xconfig {

constexpr int kLargestDim = 1 << 24;

// A descriptor as nnet3 spells it, and its dimension.
struct Signal {
  std::string text;
  int dim = 0;
};

// What a descriptor can refer to.
struct Scope {
  // Layers, and the nodes inside them.
  std::map<std::string, Signal> by_name;
  // The layers in order.
  std::vector<Signal> layers;
};

// Beyond nnet3's own forms: [-1] is the layer before, a bare number is that layer at a time offset, and
// name@-3 is Offset(name, -3).
Signal ResolveDescriptor(const std::string& text, const Scope& scope);

}  // namespace jebena::xconfig

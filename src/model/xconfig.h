// Expands xconfig, which has a line for each layer, into nnet3's configs, which have lines for each component
// and node. docs/xconfig.md lists the layers.
#pragma once

#include <map>
#include <span>
#include <string>

namespace jebena {

struct ExpandedXconfig {
  std::string final_config;
  // The same with fixed affine transforms by size and not by file, so it can be used before they exist.
  std::string ref_config;
  // The network in front of the first fixed-affine-layer, whose input is node "output". Empty if there is
  // none.
  std::string init_config;
  // By path: the matrices that the configs name and that follow from the layers' options.
  std::map<std::string, std::string> matrices;
};

// Errors name the file and the line.
ExpandedXconfig ExpandXconfig(const std::string& file);
// For lines that have been read already; errors call them `name`.
ExpandedXconfig ExpandXconfig(const std::string& name, std::span<const std::string> lines);

}  // namespace jebena

// Reads wav2letter's .arch files. docs/xconfig.md lists the layers.
#pragma once

#include <span>
#include <string>

namespace jebena {

// The network as an nnet3 config. Errors name the file and the line.
std::string ExpandArch(const std::string& file, int features, int labels);
std::string ExpandArch(const std::string& name, std::span<const std::string> lines, int features, int labels);

}  // namespace jebena

// Cuts two long texts into short pairs whose edit distances add up to that of the whole.
//
// Hirschberg's method halves the one text, and finds where a best alignment crosses the other from the last
// rows of two tables of distances. Those come 64 cells at a time (Myers, "A fast bit-vector algorithm for
// approximate string matching", 1999), and only within the band that a path of so many edits can reach.
#pragma once

#include <span>
#include <string>

#include "base/function_ref.h"

namespace jebena {

// Calls `use` for the pairs in order. Texts of usual lengths stay whole.
void ForEachShortPair(std::span<const std::string> a, std::span<const std::string> b,
                      FunctionRef<void(std::span<const std::string>, std::span<const std::string>)> use);

}  // namespace jebena

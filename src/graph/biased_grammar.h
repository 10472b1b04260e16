// A grammar that expects one transcript, and allows what was really said if that differs.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "wfst/fst.h"

namespace jebena {

// The probabilities of the `count` commonest words among themselves.
std::map<int, double> CommonWords(const std::map<int, int64_t>& counts, int count);

// A bigram of the transcript. It backs off, through `disambig`, to the transcript's words and the common
// ones.
Fst BiasedGrammar(std::span<const int> transcript, const std::map<int, double>& common, int disambig);

}  // namespace jebena

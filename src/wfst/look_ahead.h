// The files of OpenFst's extensions in which Vosk keeps a graph that is composed while it is searched.
#pragma once

#include <map>
#include <string>

#include "wfst/fst.h"

namespace jebena {

// Of the layout "ngram".
Fst ReadNgramFst(const std::string& path);
// In the layout "olabel_lookahead", which numbers the outputs anew. Returns the new number of each.
std::map<int, int> WriteLookAheadFst(const std::string& path, const Fst& fst);

}  // namespace jebena

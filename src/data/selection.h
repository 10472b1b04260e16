// Choosing utterances of a data directory.
#pragma once

#include <string>
#include <vector>

#include "data/data_dir.h"

namespace jebena {

// Contiguous ranges of nearly equal size, so that the jobs' outputs, joined, do not depend on their number.
std::vector<IdSet> SplitUtterances(const DataDir& data, int parts);
// Ranges of whole speakers, with as nearly equal numbers of utterances as those allow.
std::vector<IdSet> SplitSpeakers(const DataDir& data, int parts);

// By the rule "spread" (evenly over the sorted ids), "first", "last", "shortest", "per-spk" (`count` of each
// speaker) or "speakers" (whole speakers, until there are `count` utterances). A smaller set is taken whole.
IdSet ChooseUtterances(const DataDir& data, const std::string& rule, int count);
// Those whose own id, or speaker's, begins a line of the file.
IdSet ListedUtterances(const DataDir& data, const std::string& list, KeyKind kind);
IdSet OtherUtterances(const DataDir& data, const IdSet& chosen);
// Those that every file knows.
IdSet CompleteUtterances(const DataDir& data);

}  // namespace jebena

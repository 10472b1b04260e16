// Data directories that are byte for byte as our tools write them: sorted, complete and plainly spelled.
// These can be checked and split a line at a time, with only spk2utt in memory, where DataDir takes kilobytes
// for each utterance.
#pragma once

#include <optional>
#include <string>

namespace jebena {

// The number of utterances; nothing if the folder is not tidy or has segments. DataDir can then mend it, or
// say what is wrong.
std::optional<int> CountIfTidy(const std::string& folder);

// Writes to out/1, out/2, ... what DataDir would for the ranges of SplitUtterances. False, with nothing done,
// if the folder is not tidy or cannot have so many parts.
bool SplitIfTidy(const std::string& folder, int parts, bool audio_only, const std::string& out);

}  // namespace jebena

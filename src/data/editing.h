// Data directories made from others.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/data_dir.h"

namespace jebena {

// Recordings take the utterances' prefix. utt2uniq leads back to the ids that the utterances first had.
DataDir WithPrefixes(const DataDir& data, const std::string& utterance_prefix,
                     const std::string& speaker_prefix);
// Drops features, their statistics and the lengths.
DataDir WithoutComputedFiles(DataDir data);
// Keeps the files that all parts have. An id may be in several parts if they agree about it.
DataDir Combine(std::vector<DataDir> parts);

// These two rewrite wav.scp to go through wav-perturb. A speed other than 1 gives ids a prefix: "sp0.9-".
DataDir PerturbSpeed(const DataDir& data, double speed);
// A recording's volume depends on its id and the seed alone, and replaces any that it was given before.
DataDir PerturbVolume(const DataDir& data, double least, double most, int64_t seed);

// Keeps the utterances that all the folder's files know, unless that is half or less. Returns a summary.
std::string FixDataDir(const std::string& folder);

}  // namespace jebena

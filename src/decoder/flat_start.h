// First alignments, before there is a model, that take the silences from the signal.
//
// Sharing the frames evenly among a transcript's phones teaches the wrong thing wherever much of a clip is
// not speech: the last phones learn a long tail, and silence learns whatever the clips begin with.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "wfst/fst.h"

namespace jebena {

class TransitionModel;

// Whether each frame is in a pause, or in the quiet before or after the speech. Quiet is more than `range`
// below the loud frames or, where there is more noise than that, close to the quietest.
std::vector<bool> FindPauses(std::span<const float> levels, float range);

// The path that best agrees with a plan: `silence_phone` in the pauses, and the other frames shared evenly
// among the transcript's phones. Nothing if no path fits that number of frames.
std::optional<std::vector<int>> AlignAroundPauses(const Fst& graph, const TransitionModel& model,
                                                  int silence_phone, const std::vector<bool>& pauses,
                                                  Random random);

}  // namespace jebena

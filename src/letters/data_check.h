// What a person should know about their data before a training starts.
#pragma once

#include <string>
#include <vector>

#include "letters/utterances.h"

namespace jebena {

// Empty unless the model is so large that it will learn this much speech by heart.
std::string LittleDataWarning(int64_t parameters, double seconds);

// Looks at all the text and then all the audio, which fills the feature cache, and prints a line for each
// set. The first is the training set, and only it is augmented or may have bad audio skipped. Returns the
// causes of what is left out.
std::string CheckLetterData(const LetterModel& model, const std::vector<std::string>& sets,
                            UtteranceOptions options);

}  // namespace jebena

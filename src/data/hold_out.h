// Utterances to keep out of training: a test set for a corpus that has none, and a set to tune on.
#pragma once

#include <string>

#include "data/data_dir.h"

namespace jebena {

struct HeldOut {
  IdSet utterances;
  std::string how;  // For the user: "7 whole speakers".
};

// About a tenth of the utterances, and at most about 2000. They are whole speakers if the data has some that
// are small enough; else whole folders of audio or whole recordings, which often are speakers; else single
// utterances. The choice depends on the data alone.
HeldOut ChooseTestSet(const DataDir& data);

// The same for the utterances on which a recipe chooses its weights: about a twentieth, but 40 where an
// eighth is as many, and at most about 500.
HeldOut ChooseTuningSet(const DataDir& data);

}  // namespace jebena

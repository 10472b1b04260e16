// How far training has moved the parameters of a network.
#pragma once

#include "model/network.h"

namespace jebena {

// Logs three norms for each trainable component, in the lines that Kaldi's reports read: of the change, of
// the new parameters, and of the change relative to the old ones. With --verbose, also describes the
// difference.
void LogParameterChanges(const Network& before, const Network& after);

}  // namespace jebena

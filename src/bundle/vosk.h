// A chain model in the folder that Vosk loads.
#pragma once

#include "bundle/chain_parts.h"

namespace jebena {

// Refuses a model that Vosk would feed other features than it was trained on.
void WriteVosk(const ChainParts& parts, BundleWriter& writer);

}  // namespace jebena

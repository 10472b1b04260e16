// Chain models in the folders that Vosk loads.
#pragma once

#include "bundle/chain_parts.h"

namespace jebena {

// Refuses a model that Vosk would feed other features than it was trained on.
void WriteVosk(const ChainParts& parts, bool whole_graph, BundleWriter& writer);

// In its old layout or its new one.
bool IsVoskModel(const std::string& folder);
void ImportVosk(const std::string& folder, BundleWriter& writer);

}  // namespace jebena

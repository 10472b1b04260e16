// Recognition with a chain model.
#pragma once

#include "bundle/chain_parts.h"
#include "bundle/recognizer.h"

namespace jebena {

std::unique_ptr<Recognizer> OpenChainRecognizer(const ChainParts& parts, Device& device);

}  // namespace jebena

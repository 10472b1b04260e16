// The programs of a chain model's decoding, from compute-mfcc-feats to lattice-to-ctm-conf, as one.
#pragma once

#include "bundle/chain_parts.h"
#include "bundle/recognizer.h"

namespace jebena {

std::unique_ptr<Recognizer> OpenChainRecognizer(const ChainParts& parts, Device& device);

}  // namespace jebena

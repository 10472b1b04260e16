// Whisper's network, from and to its safetensors.
#pragma once

#include "whisper/setup.h"

namespace jebena {

// The encoder's layers, and last the component "decoder". The encoder gets no gradient up to the depth
// `frozen`, and the table of tokens never does.
Network ReadWhisperNetwork(ModelFiles& files, const WhisperSetup& setup, int frozen = -1);
void WriteWhisperWeights(Network network, const WhisperSetup& setup, bool int8, const std::string& file);

}  // namespace jebena

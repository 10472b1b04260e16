// A long recording is recognised in pieces that end at its pauses, so memory does not grow with its length.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "bundle/transcript.h"

namespace jebena {

// The middle of the quietest stretch of `width` samples; the last, if several are as quiet.
size_t QuietestPlace(std::span<const float> signal, size_t width);

// `recognize` gets one channel at `rate`, and counts times from the start of its piece.
Transcript TranscribeInPieces(const std::string& file, int rate,
                              FunctionRef<std::vector<RecognizedWord>(std::vector<float>)> recognize);

}  // namespace jebena

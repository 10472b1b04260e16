// A long recording is recognised in pieces that end at its pauses, so memory does not grow with its length.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "bundle/transcript.h"
#include "feat/audio_stream.h"

namespace jebena {

// The middle of the quietest stretch of `width` samples; the last, if several are as quiet.
size_t QuietestPlace(std::span<const float> signal, size_t width);

// Whether every sample rounds to 0. No model has heard that, and normalising would blow it up.
bool IsDigitalSilence(std::span<const float> signal);

// In seconds. By default a corpus's utterance stays whole, as its recipe decoded it, and anything longer is
// cut into pieces of the usual length of one.
struct PieceLengths {
  double longest_whole = 40, shortest = 5, longest = 20;
};

// Gives `use` each piece that is not digital silence, as one channel at `rate`, with the second at which it
// begins. Returns the length of the recording.
double ForEachPiece(const Recording& audio, int rate, FunctionRef<void(std::vector<float>, double begin)> use,
                    PieceLengths lengths = {});

// `recognize` gets one channel at `rate`, and counts times from the start of its piece.
Transcript TranscribeInPieces(const Recording& audio, int rate,
                              FunctionRef<std::vector<RecognizedWord>(std::vector<float>)> recognize,
                              PieceLengths lengths = {});

}  // namespace jebena

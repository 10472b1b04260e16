// Whisper always hears 30 seconds, so short utterances are trained several to a window.
#pragma once

#include "engine/request.h"
#include "train/epochs/batch_loader.h"

namespace jebena {

// Windows are filled up to so many tokens, which bounds the memory of their scores.
constexpr int kWindowTokens = 224;

inline int WindowFrames(const WhisperSetup& setup) { return 2 * setup.encoder.most_frames; }

// With `first_alone`, the batch's first utterance has a window to itself, as it will when it is transcribed.
std::vector<Members> PackWindows(const Batch& batch, const WhisperSetup& setup, bool first_alone);

struct WhisperWindow {
  WhisperWindow(const Batch& batch, const Members& members, const WhisperSetup& setup);

  Matrix features;
  // What the decoder is given, and after each of those what it should say.
  std::vector<int> given, wanted;
};

// One window keeps a CPU busy. A GPU takes as many as make up a piece.
int WindowsAtOnce(const Device& device, const WhisperSetup& setup, int piece_frames);
// Of windows with so many tokens each.
Request WindowRequest(Mode mode, const WhisperSetup& setup, const std::vector<int>& tokens);

}  // namespace jebena

// The search for the text of one window, guarded against Whisper's two habits: loops, and text for silence.
#pragma once

#include "whisper/runner.h"

namespace jebena {

struct WhisperToken {
  int id;
  float probability;
  int first_frame = 0, end_frame = 0;  // Of the encoder.
};

struct WindowResult {
  std::vector<WhisperToken> tokens;  // None if there is no speech.
  int language;                      // Its token; -1 for a model of English alone.
  bool is_cut_short = false;         // The decoder had no room for more.
};

// With a language of -1 it is detected.
WindowResult DecodeWindow(WhisperRunner& runner, std::vector<float> signal, int language);

// Whether no tenth of a second is 2 dB above the quiet ones: hiss or hum, and no speech. This holds for a
// fine-tuned model too, which has forgotten its token for no speech.
bool IsSteady(std::span<const float> signal);

// If the tokens end in a phrase that comes more often than anybody would say it, the place where its second
// copy begins; else 0.
size_t LoopStart(std::span<const int> tokens);

}  // namespace jebena

// Runs Whisper's encoder once for a window, and then its decoder token by token.
#pragma once

#include "engine/engine.h"
#include "whisper/setup.h"

namespace jebena {

class WhisperRunner {
 public:
  // The setup must outlive it.
  WhisperRunner(Device& device, const WhisperSetup& setup, Network network);

  const WhisperSetup& setup() const { return setup_; }
  // The signal is padded with silence to the window.
  void Listen(std::vector<float> signal);
  // Takes the token at a position, of which none before may be missing, and gives the score of each next one.
  std::vector<float> Step(int token, int position);
  // Of the last step, over the window's frames: a row for each alignment head.
  Matrix Attention() const;

 private:
  Graph ListeningGraph();
  Graph StepGraph();

  Device& device_;
  const WhisperSetup& setup_;
  Network encoder_;
  std::deque<Parameter> decoder_;
  std::deque<AttentionMemory> text_, audio_;  // By block.
  std::optional<Engine> listener_, stepper_;
};

}  // namespace jebena

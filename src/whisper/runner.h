// Runs Whisper's encoder once for a window, and then its decoder token by token.
#pragma once

#include "engine/engine.h"
#include "whisper/setup.h"

namespace jebena {

class WhisperRunner {
 public:
  // A text that goes on from one of the last step's.
  struct Growth {
    int parent, token;
  };

  // The setup must outlive it. It writes up to `beam` texts side by side.
  WhisperRunner(Device& device, const WhisperSetup& setup, Network network, int beam = 1);
  // Shares the other's weights, and may serve another thread.
  WhisperRunner(Device& device, const WhisperRunner& other)
      : WhisperRunner(device, other.setup_, other.weights_, other.beam_) {}

  const WhisperSetup& setup() const { return setup_; }
  int beam() const { return beam_; }
  // The signal is padded with silence to the window.
  void Listen(std::vector<float> signal);
  // Puts each token behind the first `position` of its parent, and gives it a row that scores the next ones.
  Matrix Step(std::span<const Growth> texts, int position);
  // Of one of the last step's texts, over the window's frames: a row for each alignment head.
  Matrix Attention(int text, int frames) const;

 private:
  struct Parts {
    explicit Parts(Network network);

    Network encoder;
    std::deque<Parameter> decoder;
  };

  WhisperRunner(Device& device, const WhisperSetup& setup, std::shared_ptr<Parts> weights, int beam);
  Graph ListeningGraph();
  Graph StepGraph();
  void Inherit(std::span<const Growth> texts, int position);

  Device& device_;
  const WhisperSetup& setup_;
  int beam_;
  std::shared_ptr<Parts> weights_;
  std::deque<AttentionMemory> text_, audio_;  // By block.
  std::optional<Engine> listener_, stepper_;
};

}  // namespace jebena

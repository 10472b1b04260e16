// The two ways in which a Stream finds utterances and their words.
#pragma once

#include "bundle/live_search.h"
#include "bundle/recognizer.h"

namespace jebena {

// As Stream, at the model's rate.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void Hear(std::span<const float> samples, bool ends, std::vector<Transcript>& utterances) = 0;
  virtual std::string Partial() = 0;
};

// The search goes on frame by frame, and says where the pauses are.
std::unique_ptr<Listener> ListenByFrames(std::unique_ptr<LiveSearch> search, int rate, double pause);
// The signal's energy says where they are, and each utterance is recognised whole.
std::unique_ptr<Listener> ListenByWindows(Recognizer& recognizer, double pause);

}  // namespace jebena

// The frozen first layers of a pretrained encoder give an utterance the same output in every epoch, unless
// its features are augmented. So they run apart from the rest, one utterance at a time, and the feature cache
// keeps what they give.
#pragma once

#include "engine/engine.h"
#include "letters/feature_cache.h"
#include "letters/utterances.h"

namespace jebena {

class FrozenPart {
 public:
  // The node where it ends; empty if the model has no such part. Whisper's decoder has none, since it hears
  // other utterances together in each epoch.
  static std::string LastNode(const LetterModel& model, const UtteranceOptions& options);

  // The engine's graph is cut at that node.
  FrozenPart(Engine& engine, const LetterModel& model, const UtteranceOptions& options);

  Matrix Output(const Matrix& features);

 private:
  Engine& engine_;
  FeatureCache cache_;
  ContentHash identity_;
};

}  // namespace jebena

// From the pieces of a recording to a chain model's scores.
#pragma once

#include "bundle/chain_parts.h"
#include "model/inference.h"

namespace jebena {

class ChainScorer {
 public:
  ChainScorer(const ChainParts& parts, Device& device);

  const TransitionModel& transitions() const { return *model_.transitions; }
  int rate() const;
  double frame_seconds() const;

  // A recording is taken for one speaker, whose i-vector goes on from piece to piece.
  void BeginRecording();
  // A column for each pdf. A piece that is too short gives no rows.
  Matrix Scores(std::vector<float> signal);

 private:
  ChainParts parts_;
  NnetModel model_;
  MelExtractor extractor_;
  std::optional<OnlineIvectorComputer> ivectors_;
  Inference network_;
};

}  // namespace jebena

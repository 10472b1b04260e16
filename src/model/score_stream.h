// The output of an Inference, for features that arrive in blocks.
#pragma once

#include "engine/stream.h"
#include "matrix/row_queue.h"
#include "model/inference.h"

namespace jebena {

// Where a network's chunks show in its output, each chunk waits until it is whole. Otherwise a frame comes as
// soon as its context has.
class ScoreStream {
 public:
  // False for a network over whole sequences that needs their ends.
  static bool CanFollow(const Inference& network);
  // The network must outlive it, and serve nothing else meanwhile.
  explicit ScoreStream(Inference& network);

  // Takes the next features and online i-vectors, and gives the rows that have become known.
  Matrix Feed(ConstMatrixView features, ConstMatrixView ivectors, bool ends);

 private:
  Matrix FeedChunks(bool ends);
  Matrix FeedWithRepeatedEnds(int first, bool ends);

  Inference& network_;
  std::optional<GraphStream> frames_;
  RowQueue features_, ivectors_;
  RowQueue outputs_;  // Of `frames_`, whose first are for the repeated frames.
  int done_ = 0;
};

}  // namespace jebena

// A network's output as Kaldi's live decoders, and so Vosk, compute it. They wait for a chunk of frames and
// its context, and give the frames that are new to the network the latest i-vector that there is by then.
#pragma once

#include "engine/stream.h"
#include "matrix/row_queue.h"
#include "model/inference.h"

namespace jebena {

class LoopedStream {
 public:
  // It is told the last frame of the chunk's input. It is not asked if the network takes no i-vectors.
  using LatestIvector = FunctionRef<std::vector<float>(int frame)>;

  // The network must outlive it, and serve nothing else meanwhile.
  explicit LoopedStream(Inference& network);

  // The rows that have become known.
  Matrix Feed(ConstMatrixView features, bool ends, LatestIvector latest);
  // For all the features at once, with i-vectors that were computed beforehand.
  Matrix Whole(ConstMatrixView features, ConstMatrixView ivectors);

 private:
  int LeftContext() const;
  void RunChunk(LatestIvector latest);

  Inference& network_;
  int step_, chunk_;  // In frames of the input.
  int lead_;          // Outputs for the copies of the first frame.
  RowQueue features_, outputs_;
  int chunks_done_ = 0, fed_, done_ = 0;
  GraphStream frames_;
  std::vector<float> ivector_;
};

}  // namespace jebena

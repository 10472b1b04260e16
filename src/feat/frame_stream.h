// Features of a signal that arrives in blocks: the frames that the whole signal would give.
#pragma once

#include <functional>

#include "feat/spectrum.h"

namespace jebena {

class FrameStream {
 public:
  // Gives the frames of a signal, each from its own samples alone. It is told where in the whole that begins.
  using Analyse = std::function<Matrix(std::vector<float> signal, int64_t first_sample)>;

  FrameStream(const FrameOptions& options, Analyse analyse);

  // The frames that have become known.
  Matrix Feed(std::span<const float> samples, bool ends);

 private:
  Analyse analyse_;
  int length_, shift_;
  int start_;  // Of frame 0. It is negative if the ends are mirrored.
  std::vector<float> signal_;
  int64_t dropped_ = 0, done_ = 0;  // In frames.
};

}  // namespace jebena

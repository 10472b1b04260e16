// Kaldi's LSTM (Sak et al., 2014), with the cells of PeepholeStep. With ' for the frame at `delay`,
//
//   z = W [x r' 1],   y = P [m 1], or m itself,   r = the first columns of y.
#pragma once

#include <array>

#include "engine/graph.h"

namespace jebena {

struct PeepholeLstm {
  // What happens to some columns of [c r] on their way to the next frame. They are scaled. Their gradient is
  // shortened to `longest`; and once in `interval` frames it is zeroed, if it is longer than `zeroed_above`.
  struct Truncation {
    int first_col, cols;
    float scale = 1, longest = INFINITY, zeroed_above = INFINITY;
    int interval = 1, stride = 1;  // The stride is that from frame to frame.
  };
  // A unit whose mean slope is below the threshold is repaired.
  struct Squash {
    Statistics* statistics = nullptr;
    float threshold = 0, repair = 0;
  };
  // Of i, f and o. What is kept is not scaled up, and so all is scaled down when nothing is dropped.
  struct Dropout {
    enum Kind { kTestMode, kElements, kFrames, kFramesButNotBothOfIAndF };

    Kind kind = kTestMode;
    float proportion = 0;
  };

  int cells = 0, recurrent = 0, delay = 0;
  // The rows of W, and those of the peepholes, may each be shared out among several parameters.
  std::vector<Parameter*> gates = {}, peepholes = {};
  Parameter* projection = nullptr;
  float cell_scale = 1;
  std::vector<Truncation> truncations = {};  // Together they cover [c r].
  std::array<Squash, PeepholeStep::kSquashes> squashes = {};
  Dropout dropout = {};
};

Tensor Recur(const Tensor& x, const PeepholeLstm& lstm);

}  // namespace jebena

// What the ops that slide a window share: which rows it covers, as tables for the device, and its ONNX form.
#pragma once

#include "engine/op.h"
#include "ops/sliding.h"

namespace jebena {

// The rows are one height of one frame, or one pixel. See TapTable.
struct Taps {
  // The table of readers is left empty unless the input's gradient will be asked for.
  Taps(const Pass& pass, const Sliding& sliding);
  static int64_t Bytes(const Sliding& sliding, const Op::Site& site);

  BasicMatrix<int> sources, readers;
};

// Applies an operator on [batch, channels, frames, height] to the call's input, padded with `filling`.
OnnxGraph::Value SlideInOnnx(const OnnxCall& call, const Sliding& sliding, float filling, const char* op,
                             std::vector<OnnxGraph::Value> weights,
                             std::vector<OnnxGraph::Attribute> attributes);

}  // namespace jebena

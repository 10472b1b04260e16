// A graph as an ONNX model, whose tensors are [batch, frames, columns]; one of indices is [batch, frames].
#pragma once

#include "engine/graph.h"

namespace jebena {

struct OnnxOptions {
  // If positive, the input is one chunk, whose first and last frames are repeated for context, and there is
  // an output for every so many frames. Otherwise it is a whole sequence.
  int frame_subsampling_factor = 0;
  std::vector<float> priors = {};  // Their logs are subtracted.
  OnnxMetadata metadata = {};
};

// The bytes of the file, for the node "output" in inference. Throws if an op cannot be written.
std::string ToOnnx(const Graph& graph, const OnnxOptions& options);

}  // namespace jebena

// Networks as ONNX models, from "input" [batch, frames, features] to "output" [batch, output_frames, scores].
// The sequences of a batch have one length. Each function returns the bytes of the file.
#pragma once

#include "bundle/onnx_graph.h"
#include "nnet/network.h"

namespace jebena {

// As UtteranceComputer runs it, with one "ivector" [batch, dim] for each sequence if the network takes any.
std::string FramesToOnnx(const Network& network, const std::vector<float>& priors,
                         int frame_subsampling_factor, const OnnxMetadata& metadata);
// As ComputeSequence runs it.
std::string SequencesToOnnx(const Network& network, const OnnxMetadata& metadata);

}  // namespace jebena

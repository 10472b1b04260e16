// Running a network on whole sequences, such as utterances with only their letters for a target. Such a
// network may have strides and recurrence, and sees zeros beyond the ends of each sequence.
#pragma once

#include "nnet/engine.h"

namespace jebena {

// Features are a matrix with a row for each frame. Those of an image have a row for each column of pixels.

// The frames of "output" that so many frames of "input" give; 0 if they are too few.
int OutputFrames(const Network& network, int input_frames);
// The least height of image that gives any output; 0 if the network takes none.
int LeastHeight(const Network& network);
// Whether a sequence's result depends on the others in its training batch, which then cannot be split.
bool HasBatchNorm(const Network& network);

// `input_frames` are longest first, and each must give an output frame.
Request WholeSequences(Mode mode, std::vector<int> input_frames, std::vector<int> heights = {});
// The request for these features.
Request RequestFor(const Network& network, Mode mode, std::span<const ConstMatrixView> sequences);
// One host matrix per sequence, in the order of the request.
void SetInput(Device& device, Computation& computation, std::span<const ConstMatrixView> sequences);
std::vector<Matrix> GetOutput(Device& device, const Computation& computation);
// Its two halves, for a caller that waits for the device in between anyway.
Matrix StartGettingOutput(Device& device, const Computation& computation);
std::vector<Matrix> SplitOutput(const Computation& computation, ConstMatrixView host);
const RowLayout& OutputLayout(const Computation& computation);

// The output for one sequence, in inference mode.
Matrix ComputeSequence(Engine& engine, ConstMatrixView input);

}  // namespace jebena

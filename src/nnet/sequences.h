// Running a network on whole sequences, such as utterances with only their letters for a target. Such a
// network may have strides and recurrence, and sees zeros beyond the ends of each sequence.
#pragma once

#include "nnet/engine.h"

namespace jebena {

// The frames of "output" that so many frames of "input" give; 0 if they are too few.
int OutputFrames(const Network& network, int input_frames);
// Whether a sequence's result depends on the others in its training batch, which then cannot be split.
bool HasBatchNorm(const Network& network);

// `input_frames` are longest first, and each must give an output frame.
Request WholeSequences(Mode mode, std::vector<int> input_frames);
// One host matrix per sequence, in the order of the request.
void SetInput(Device& device, Computation& computation, std::span<const ConstMatrixView> sequences);
std::vector<Matrix> GetOutput(Device& device, const Computation& computation);
const RowLayout& OutputLayout(const Computation& computation);

// The output for one sequence, in inference mode.
Matrix ComputeSequence(Engine& engine, ConstMatrixView input);

}  // namespace jebena

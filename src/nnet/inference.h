// A network's output for whole utterances.
#pragma once

#include "nnet/engine.h"
#include "nnet/model.h"

namespace jebena {

struct InferenceOptions {
  void Register(Options& options);

  int frame_subsampling_factor = 1;
};

// Kaldi's options for its computation compiler and GPU allocator, none of which changes a result.
void IgnoreCompilerOptions(Options& options);

// Works in chunks, so memory does not grow with the utterance; the chunks do not show in the result.
class UtteranceComputer {
 public:
  // The logs of any priors are subtracted from the output.
  UtteranceComputer(Device& device, Network network, const std::vector<float>& priors,
                    const InferenceOptions& options);

  // One row for every frame_subsampling_factor frames. The first and last frames are repeated for context.
  Matrix Compute(ConstMatrixView features);

 private:
  Engine engine_;
  Request request_;
  std::vector<float> log_priors_;
};

}  // namespace jebena

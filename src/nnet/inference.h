// A network's output for whole utterances.
#pragma once

#include "nnet/engine.h"
#include "nnet/model.h"
#include "table/table.h"

namespace jebena {

struct InferenceOptions {
  void Register(Options& options);

  int frame_subsampling_factor = 1;
  int frames_per_chunk = 50;
  std::string ivectors = {}, utt2spk = {};  // One for each utterance or speaker,
  std::string online_ivectors = {};         // or one every online_ivector_period frames.
  int online_ivector_period = 0;
  bool ivectors_from_caller = false;  // Online ones, in place of a table.
};

// Kaldi's options for its computation compiler and GPU allocator, none of which changes a result.
void IgnoreCompilerOptions(Options& options);

// Works in chunks, so memory does not grow with the utterance. The chunks show in the result only through
// online i-vectors: all of a chunk, and its context, take the i-vector of its middle frame.
class UtteranceComputer {
 public:
  // The logs of any priors are subtracted from the output.
  UtteranceComputer(Device& device, Network network, const std::vector<float>& priors,
                    const InferenceOptions& options);

  // One row for every frame_subsampling_factor frames. The first and last frames are repeated for context.
  // `key` finds the utterance's i-vectors.
  Matrix Compute(ConstMatrixView features, const std::string& key = "");
  Matrix ComputeWith(ConstMatrixView features, ConstMatrixView ivectors);

 private:
  bool is_online() const { return online_ivectors_ || options_.ivectors_from_caller; }
  // A row for each chunk, if the network takes them.
  Matrix IvectorsOfChunks(ConstMatrixView all, int frames, int chunk_length);
  void LoadFeatures(ConstMatrixView features, int first_frame, int chunk_frames, Computation& computation,
                    int port);
  void LoadIvectors(ConstMatrixView ivectors, Computation& computation, int port);

  InferenceOptions options_;
  Engine engine_;
  Request request_;
  std::vector<float> log_priors_;
  std::optional<RandomAccessReader<std::vector<float>>> ivectors_;
  std::optional<RandomAccessReader<Matrix>> online_ivectors_;
};

}  // namespace jebena

// A network's output for an utterance or an image.
#pragma once

#include "engine/engine.h"
#include "model/model.h"
#include "table/table.h"

namespace jebena {

struct InferenceOptions {
  void Register(Options& options);

  // As the network was trained: on whole sequences, with zeros beyond their ends, or on chunks.
  bool whole_sequences = false;
  int frame_subsampling_factor = 1;
  int frames_per_chunk = 50;
  FrameContext extra = {}, extra_at_ends = {-1, -1};
  std::string ivectors = {}, utt2spk = {};  // One for each utterance or speaker,
  std::string online_ivectors = {};         // or one every online_ivector_period frames.
  int online_ivector_period = 0;
  bool ivectors_from_caller = false;  // Online ones, in place of a table.
};

// Kaldi's options for its computation compiler and GPU allocator, none of which changes a result.
void IgnoreCompilerOptions(Options& options);

// In chunks, memory does not grow with the utterance. They show in the result only through layers that see
// whole sequences, and through online i-vectors: all of a chunk, and its context, take the i-vector of its
// middle frame.
class Inference {
 public:
  // The logs of any priors are subtracted from the output.
  Inference(Device& device, Network network, const std::vector<float>& priors,
            const InferenceOptions& options);
  // Shares the other's network, and may serve another thread. It has no tables of i-vectors.
  Inference(Device& device, const Inference& other);

  // In chunks, one row for every frame_subsampling_factor frames, with the first and last frames repeated for
  // context. A whole sequence that is too small gives no rows.
  // `key` finds the utterance's i-vectors.
  Matrix Compute(ConstMatrixView features, const std::string& key = "");
  // From the tables that the options name; no rows without any.
  Matrix IvectorsOf(const std::string& key);
  Matrix ComputeWith(ConstMatrixView features, ConstMatrixView ivectors);

 private:
  friend class LoopedStream;
  friend class ScoreStream;

  bool is_online() const { return !options_.online_ivectors.empty() || options_.ivectors_from_caller; }
  bool shows_chunks() const { return is_online() || reach_.sees_whole_sequences; }
  Matrix ComputeWhole(ConstMatrixView features);
  Matrix ComputeInChunks(ConstMatrixView features, ConstMatrixView ivectors);
  // In frames of the output.
  int ChunkLength() const;
  int IvectorRow(int first_output, int outputs) const;
  // A row for each chunk, if the network takes them.
  Matrix IvectorsOfChunks(ConstMatrixView all, int frames, int chunk_length);
  // The outputs from that frame of the features on.
  Matrix RunChunks(ConstMatrixView features, int first_frame, int outputs,
                   ConstMatrixView ivectors_of_chunks);
  void SubtractPriors(MatrixView output) const;
  void LoadFeatures(ConstMatrixView features, int first_frame, int chunk_frames, Computation& computation,
                    int port);
  void LoadIvectors(ConstMatrixView ivectors, Computation& computation, int port);

  InferenceOptions options_;
  std::shared_ptr<Network> network_;
  Engine engine_;
  Request request_;
  Reach reach_;
  std::vector<float> log_priors_;
  std::optional<RandomAccessReader<std::vector<float>>> ivectors_;
  std::optional<RandomAccessReader<Matrix>> online_ivectors_;
};

}  // namespace jebena

// Cuts an utterance's features and supervision into examples.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/options.h"
#include "chain/chunking.h"
#include "chain/example.h"
#include "chain/normalizer.h"
#include "hmm/transition_model.h"

namespace jebena {

struct ExampleOptions {
  void Register(Options& options);

  std::string num_frames = "1";
  int num_frames_overlap = 0;
  int frame_subsampling_factor = 1;
  int left_context = 0, right_context = 0;
  int left_context_initial = -1, right_context_final = -1;
  int online_ivector_period = 1;
  int length_tolerance = 100, supervision_length_tolerance = 1;
  bool compress = true, long_key = false;
  int seed = 0;
};

struct SupervisedUtterance {
  const std::string& key;
  const StoredMatrix& features;
  const Supervision& supervision;
  // These may be null.
  const Matrix* ivectors;
  const std::vector<float>* deriv_weights;
};

struct TranscribedUtterance {
  const std::string& key;
  const StoredMatrix& features;
  const Fst& graph;        // From compile-train-graphs.
  const Matrix* ivectors;  // May be null.
};

// The part of a supervision that starts anywhere at one frame, and ends anywhere `length` frames later.
// `state_frames` is what StateFrames gives.
Supervision CutSupervision(const Supervision& whole, const std::vector<int>& state_frames, Chunk chunk);

class ExampleMaker {
 public:
  using Sink = FunctionRef<void(const std::string& key, const ChainExample&)>;

  // With a model, supervisions must have its transition ids as labels, and the examples are unconstrained.
  ExampleMaker(const ExampleOptions& options, std::optional<Normalizer> normalizer,
               std::optional<TransitionModel> model = std::nullopt);

  // The examples depend on the seed and on this utterance alone. One that gives none is counted as lost.
  void Add(const SupervisedUtterance& utterance, Sink sink);
  // One end-to-end example. Its length is that of NearestLadderLength if `length_step` is positive, and
  // otherwise the nearest of `num_frames`.
  void AddWhole(const TranscribedUtterance& utterance, const TransitionModel& model, double length_step,
                Sink sink);
  // Warns, and counts.
  void Lose(const std::string& key, const std::string& reason);

  int64_t num_examples() const { return num_examples_; }
  void LogSummary() const;

 private:
  // Empty if the lengths agree.
  std::string LengthMismatch(const SupervisedUtterance& utterance) const;
  void AddChunks(const SupervisedUtterance& utterance, const std::vector<Chunk>& chunks,
                 FunctionRef<Supervision(Chunk)> supervision_of, Random& random, Sink sink);
  ExampleInput CutFeatures(const StoredMatrix& features, Chunk chunk, bool first, bool last) const;
  ExampleInput PickIvector(const Matrix& ivectors, Chunk chunk, Random& random) const;
  std::string KeyOf(const std::string& utterance, Chunk chunk, const ExampleInput& input) const;

  ExampleOptions options_;
  ChunkPlanner planner_;
  std::optional<Normalizer> normalizer_;
  std::optional<TransitionModel> model_;
  int64_t num_utterances_ = 0, num_lost_ = 0, num_examples_ = 0, num_rejected_ = 0;
  int64_t utterance_frames_ = 0, covered_frames_ = 0, chunk_frames_ = 0;
};

}  // namespace jebena

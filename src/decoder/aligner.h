// Forced alignment: one transition id per frame, along a path of an utterance's own graph.
#pragma once

#include <optional>
#include <vector>

#include "base/options.h"
#include "base/random.h"
#include "decoder/search_graph.h"
#include "hmm/frame_scorer.h"

namespace jebena {

struct AlignOptions {
  float beam = 200;
  float retry_beam = 0;
  float acoustic_scale = 1;
  // Fail where the audio goes on well beyond its transcript. Only Align of an Fst can do this.
  bool careful = false;

  void Register(Options& options);
};

struct Alignment {
  std::vector<int> transitions;
  std::vector<int> words;
  std::vector<float> frame_log_likelihoods;  // Unscaled.
  double graph_cost = 0;
  double log_likelihood = 0;  // The sum over the frames.
  bool retried = false;
};

// The best path within the beam, or else within the retry beam; nothing if neither reaches a final state.
// Transition probabilities must be in the graph already.
std::optional<Alignment> Align(const SearchGraph& graph, FrameScorer& scorer, const AlignOptions& options);
std::optional<Alignment> Align(Fst graph, const TransitionModel& model, FrameScorer& scorer,
                               AlignOptions options);

// For a flat start: a random path, with the spare frames shared evenly among its self-loops. Nothing if no
// path fits that number of frames.
std::optional<std::vector<int>> AlignEqually(const Fst& graph, int num_frames, Random random);

}  // namespace jebena

// Time-synchronous Viterbi beam search that remembers the alternatives near the best path.
//
// A token is a graph state at a frame, with the cost of the best way there; a link is an arc between two
// tokens. Both are appended to flat arrays. Since the graph's epsilon arcs lead forwards and are followed in
// that order, every link is stored before those that continue it, and one backward sweep prunes them all.
#pragma once

#include <limits>
#include <vector>

#include "decoder/search_graph.h"
#include "hmm/frame_scorer.h"
#include "wfst/lattice.h"

namespace jebena {

class LazyGraph;

struct SearchOptions {
  float acoustic_scale = 0.1F;
  float beam = 16;
  float lattice_beam = 10;
  // The beam narrows or widens to keep the number of tokens per frame between these.
  int max_active = std::numeric_limits<int>::max();
  int min_active = 200;
  // Slack on such a beam, when it is applied to the next frame before that frame's best cost is known.
  float beam_delta = 0.5F;
};

// Keeps its memory from one utterance to the next.
class BeamSearch {
 public:
  enum class Outcome {
    kComplete,
    kPartial,  // No final state is active at the last frame, so all that are active count as final.
    kNoPath,
  };
  struct Step {
    const SearchGraph::Arc* arc;
    float log_likelihood;  // Unscaled; 0 on an epsilon arc.
  };

  explicit BeamSearch(const SearchOptions& options);

  Outcome Run(const SearchGraph& graph, FrameScorer& scorer);
  // The same in steps. The graph must last until the next Begin, and each scorer has the frames that come
  // next.
  void Begin(const SearchGraph& graph);
  void Begin(LazyGraph& graph);
  // Returns false once no path is left.
  bool Advance(FrameScorer& scorer);
  Outcome Finish();

  // For a run that found a path, or that has one so far, while its graph exists.
  std::vector<Step> BestPath() const;
  std::vector<int> BestPhones(const TransitionModel& model) const;  // Of each frame.
  float BestFinalCost() const { return FinalCost(BestFinalToken()); }
  // All paths within the lattice beam, topologically sorted. Acoustic costs are scaled.
  Lattice MakeLattice();

 private:
  struct Token {
    int state;
    float cost;  // Relative to the best token of the frame before, which keeps floats precise.
  };
  struct Link {
    int from, to;
    float cost;  // What `to` would cost if this were the best way there.
    float log_likelihood;
    const SearchGraph::Arc* arc;
  };
  struct Limits {
    int best_token;
    float cutoff;
    float next_beam;
  };

  int num_tokens() const { return static_cast<int>(tokens_.size()); }
  Limits FindLimits();
  template <class Graph>
  void Start(Graph& graph);
  template <class Graph>
  void Follow(Graph& graph, FrameScorer& scorer);
  template <class Graph>
  const float* Score(const Graph& graph, FrameScorer& scorer, int frame, float cutoff);
  template <class Graph>
  float Emit(const Graph& graph, const float* scores, const Limits& limits);
  template <class Graph>
  void FollowEpsilons(Graph& graph, float cutoff);
  bool Reach(int from, const SearchGraph::Arc& arc, float cost, float log_likelihood);
  float FinalCost(int token) const;
  int BestFinalToken() const;
  void Prune(bool at_end);

  SearchOptions options_;
  // One of the two.
  const SearchGraph* whole_ = nullptr;
  LazyGraph* lazy_ = nullptr;
  Outcome outcome_ = Outcome::kNoPath;
  std::vector<Token> tokens_;
  std::vector<Link> links_;
  int frame_begin_ = 0;  // The first token of the latest frame.
  size_t prune_at_ = 0;

  std::vector<int> token_of_state_;                     // In the frame being built; -1 otherwise.
  std::vector<std::pair<uint64_t, int>> epsilon_heap_;  // Ranks and states.
  std::vector<int> pdfs_, frame_of_pdf_, new_index_;
  std::vector<float> costs_;
};

}  // namespace jebena

#include "decoder/aligner.h"

#include <algorithm>
#include <utility>

#include "decoder/beam_search.h"

namespace jebena {
namespace {

constexpr int kUnreachable = std::numeric_limits<int>::max() / 2;

std::optional<Alignment> AlignWithin(float beam, const SearchGraph& graph, FrameScorer& scorer, float scale) {
  BeamSearch search({.acoustic_scale = scale, .beam = beam, .lattice_beam = 0, .min_active = 20});
  if (search.Run(graph, scorer) != BeamSearch::Outcome::kComplete) return std::nullopt;
  Alignment alignment;
  alignment.graph_cost = search.BestFinalCost();
  for (const auto& [arc, log_likelihood] : search.BestPath()) {
    if (arc->word != kEpsilon) alignment.words.push_back(arc->word);
    if (arc->transition != kEpsilon) {
      alignment.transitions.push_back(arc->transition);
      alignment.frame_log_likelihoods.push_back(log_likelihood);
    }
    alignment.graph_cost += arc->cost;
    alignment.log_likelihood += log_likelihood;
  }
  return alignment;
}

// Lets paths go on from the end into a copy of the graph that has no final state. A search that has used up
// the transcript too early prefers those, and so loses the paths that would sit out the rest of the audio.
void AddDeadEnd(Fst& graph) {
  const int count = graph.num_states();
  graph.states.resize(2 * static_cast<size_t>(count));
  for (int s = 0; s < count; ++s) {
    Fst::State& state = graph.states[s];
    for (const Arc& arc : state.arcs)
      graph.AddArc(count + s, {arc.input, arc.output, arc.cost, count + arc.next});
    if (state.is_final()) state.arcs.push_back({kEpsilon, kEpsilon, state.final_cost, count + graph.start});
  }
}

// The fewest frames from each state to a final one.
std::vector<int> FramesToEnd(const Fst& graph) {
  std::vector<int> frames(graph.num_states(), kUnreachable), queue;
  std::vector<std::vector<std::pair<int, int>>> entering(graph.num_states());
  for (int s = 0; s < graph.num_states(); ++s) {
    for (const Arc& arc : graph.states[s].arcs) entering[arc.next].emplace_back(s, arc.input != kEpsilon);
    if (!graph.states[s].is_final()) continue;
    frames[s] = 0;
    queue.push_back(s);
  }
  for (size_t head = 0; head < queue.size(); ++head) {
    for (const auto& [from, length] : entering[queue[head]]) {
      if (frames[queue[head]] + length >= frames[from]) continue;
      frames[from] = frames[queue[head]] + length;
      queue.push_back(from);
    }
  }
  return frames;
}

struct WalkStep {
  int transition;  // That led into the state; may be epsilon.
  int self_loop;   // Of that state; epsilon if it has none.
};

// Chooses evenly among the ways on that can still end in time, and takes no self-loops.
std::optional<std::vector<WalkStep>> RandomWalk(const Fst& graph, const std::vector<int>& frames_to_end,
                                                int frames_left, Random& random) {
  std::vector<WalkStep> walk = {{kEpsilon, kEpsilon}};
  std::vector<const Arc*> choices;
  const size_t most_steps = (frames_left + size_t{1}) * graph.num_states();
  for (int s = graph.start; walk.size() <= most_steps;) {
    choices.assign(graph.states[s].is_final(), nullptr);
    for (const Arc& arc : graph.states[s].arcs) {
      if (arc.next == s) {
        walk.back().self_loop = arc.input;
      } else if (frames_to_end[arc.next] + (arc.input != kEpsilon) <= frames_left) {
        choices.push_back(&arc);
      }
    }
    const Arc* arc = choices[random.Below(choices.size())];
    if (!arc) return walk;
    walk.push_back({arc->input, kEpsilon});
    frames_left -= arc->input != kEpsilon;
    s = arc->next;
  }
  return std::nullopt;
}

}  // namespace

void AlignOptions::Register(Options& options) {
  options.Add("beam", &beam, "Drop paths that cost this much more than the best");
  options.Add("retry-beam", &retry_beam, "The beam of a second try, if the first finds no path; 0 for none");
  options.Add("acoustic-scale", &acoustic_scale, "The weight of acoustic log-likelihoods");
  options.Add("careful", &careful,
              "Fail on audio that goes on beyond its transcript, instead of stretching the end");
}

std::optional<Alignment> Align(const SearchGraph& graph, FrameScorer& scorer, const AlignOptions& options) {
  if (options.careful) Fail("--careful is not supported by this program");
  if (options.retry_beam != 0 && options.retry_beam <= options.beam) {
    Fail("--retry-beam={} must be 0 or wider than --beam={}", options.retry_beam, options.beam);
  }
  std::optional<Alignment> alignment = AlignWithin(options.beam, graph, scorer, options.acoustic_scale);
  if (alignment || options.retry_beam == 0) return alignment;
  alignment = AlignWithin(options.retry_beam, graph, scorer, options.acoustic_scale);
  if (alignment) alignment->retried = true;
  return alignment;
}

std::optional<Alignment> Align(Fst graph, const TransitionModel& model, FrameScorer& scorer,
                               AlignOptions options) {
  if (std::exchange(options.careful, false) && graph.start != kNoState) AddDeadEnd(graph);
  return Align(SearchGraph(graph, model), scorer, options);
}

std::optional<std::vector<int>> AlignEqually(const Fst& graph, int num_frames, Random random) {
  if (graph.start == kNoState) return std::nullopt;
  const std::vector<int> frames_to_end = FramesToEnd(graph);
  if (frames_to_end[graph.start] > num_frames) return std::nullopt;

  // Another walk is needed only if one had frames to spare and no self-loop.
  constexpr int kMostWalks = 10;
  for (int attempt = 0; attempt < kMostWalks; ++attempt) {
    const auto walk = RandomWalk(graph, frames_to_end, num_frames, random);
    if (!walk) continue;
    int64_t loops = 0, spare = num_frames;
    for (const WalkStep& step : *walk) {
      loops += step.self_loop != kEpsilon;
      spare -= step.transition != kEpsilon;
    }
    if (spare > 0 && loops == 0) continue;

    std::vector<int> transitions;
    int64_t loop = 0;
    for (const WalkStep& step : *walk) {
      if (step.transition != kEpsilon) transitions.push_back(step.transition);
      if (step.self_loop == kEpsilon) continue;
      transitions.insert(transitions.end(), spare * (loop + 1) / loops - spare * loop / loops,
                         step.self_loop);
      ++loop;
    }
    return transitions;
  }
  return std::nullopt;
}

}  // namespace jebena

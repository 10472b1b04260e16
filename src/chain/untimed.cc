#include "chain/untimed.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "chain/expand_phones.h"
#include "chain/state_numbering.h"
#include "wfst/algorithms.h"

namespace jebena {
namespace {

std::vector<int> PdfsOfRandomPath(const Fst& chunk, const TransitionModel& model, Random& random) {
  std::vector<int> pdfs;
  for (const Fst::State* state = &chunk.states[chunk.start]; !state->arcs.empty();) {
    const Arc& arc = state->arcs[random.Below(state->arcs.size())];
    pdfs.push_back(model.Pdf(arc.input));
    state = &chunk.states[arc.next];
  }
  return pdfs;
}

// A loop belongs to the arc before it, so a state is copied for each loop that its entering arcs call for.
Fst WithSelfLoops(const Fst& graph, const TransitionModel& model) {
  StateNumbering<std::pair<int, int>> places;
  Fst result;
  result.start = places.Number({graph.start, kEpsilon});
  while (result.num_states() < places.size()) {
    const int s = result.AddState();
    const auto [state, loop] = places[s];
    result.states[s].final_cost = graph.states[state].final_cost;
    if (loop != kEpsilon) result.AddArc(s, {loop, loop, 0, s});
    for (Arc arc : graph.states[state].arcs) {
      arc.next = places.Number({arc.next, model.SelfLoopOf(model.StateOf(arc.input))});
      result.AddArc(s, arc);
    }
  }
  return result;
}

}  // namespace

std::vector<std::vector<char>> StatesOnPaths(const Fst& graph, int frames) {
  std::vector<std::vector<char>> live(frames + 1, std::vector<char>(graph.num_states()));
  if (graph.start == kNoState) return live;
  live[0][graph.start] = true;
  for (int t = 0; t < frames; ++t) {
    for (int s = 0; s < graph.num_states(); ++s) {
      if (!live[t][s]) continue;
      for (const Arc& arc : graph.states[s].arcs) live[t + 1][arc.next] = true;
    }
  }
  for (int t = frames; t >= 0; --t) {
    const auto goes_on = [&](const Arc& arc) { return live[t + 1][arc.next] != 0; };
    for (int s = 0; s < graph.num_states(); ++s) {
      const Fst::State& state = graph.states[s];
      if (live[t][s]) live[t][s] = t == frames ? state.is_final() : std::ranges::any_of(state.arcs, goes_on);
    }
  }
  return live;
}

Supervision Unconstrain(const Supervision& chunk, const TransitionModel& model, Random random) {
  if (chunk.label_dim != model.num_ids()) {
    Fail(
        "the supervision has {} labels and the model {} transition ids; make it with this model and "
        "--convert-to-pdfs=false",
        chunk.label_dim, model.num_ids());
  }
  Fst graph = chunk.fst;
  // A loop at the first frame stays: it is all that shows the phone which the chunk begins in.
  for (int s = 0; s < graph.num_states(); ++s) {
    for (Arc& arc : graph.states[s].arcs) {
      if (s != graph.start && model.IsSelfLoop(arc.input)) arc.input = arc.output = kEpsilon;
    }
  }
  graph = Determinize(graph);
  MinimizeEncoded(graph);
  graph = WithSelfLoops(graph, model);
  RelabelWithPdfs(model, graph);
  return {chunk.weight,
          1,
          chunk.frames_per_sequence,
          model.num_pdfs(),
          {},
          {std::move(graph)},
          PdfsOfRandomPath(chunk.fst, model, random)};
}

Supervision SupervisionOfGraph(Fst graph, const TransitionModel& model, int frames) {
  for (const Fst::State& state : graph.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.input != kEpsilon) model.CheckId(arc.input);
    }
  }
  RelabelWithPdfs(model, graph);
  RemoveEpsilons(graph);
  if (graph.start == kNoState) Fail("its graph has no path");
  SortBreadthFirst(graph);
  return {1, 1, frames, model.num_pdfs(), {}, {std::move(graph)}, {}};
}

int NearestLadderLength(int frames, double step, int subsampling) {
  const double wanted = static_cast<double>(frames) / subsampling;
  for (double rung = 1;;) {
    const double next = std::max(rung + 1, std::round(rung * (1 + step)));
    if (wanted * wanted <= rung * next) return static_cast<int>(rung) * subsampling;
    rung = next;
  }
}

Matrix Stretched(const Matrix& features, int frames) {
  Matrix result(frames, features.cols());
  for (int t = 0; t < frames; ++t) {
    const auto source = static_cast<int>((2 * int64_t{t} + 1) * features.rows() / (2 * int64_t{frames}));
    std::ranges::copy(features.Row(source), result.RowData(t));
  }
  return result;
}

}  // namespace jebena

#include "chain/make_supervision.h"

#include <algorithm>

#include "base/error.h"
#include "chain/expand_phones.h"
#include "chain/state_numbering.h"
#include "wfst/algorithms.h"

namespace jebena {
namespace {

// More than a day of speech is taken for damage.
constexpr int kMostUtteranceFrames = 1 << 24;

// For each subsampled frame, a short list.
std::vector<std::vector<int>> AllowedPhones(const TimedPhones& phones, const SupervisionOptions& options) {
  const int length = std::ranges::max(phones.frames), factor = options.frame_subsampling_factor;
  const auto subsampled = [&](int64_t frame) {
    return (std::clamp<int64_t>(frame, 0, length) + factor - 1) / factor;
  };
  std::vector<std::vector<int>> allowed(subsampled(length));
  for (int s = 0; s < phones.fst.num_states(); ++s) {
    for (const Arc& arc : phones.fst.states[s].arcs) {
      const int end = subsampled(int64_t{phones.frames[arc.next]} + options.right_tolerance);
      for (int t = subsampled(int64_t{phones.frames[s]} - options.left_tolerance); t < end; ++t) {
        if (std::ranges::count(allowed[t], arc.input) == 0) allowed[t].push_back(arc.input);
      }
    }
  }
  return allowed;
}

// A copy of the graph's states for each frame, with only the arcs of that frame's phones.
Fst UnrollInTime(const Fst& graph, const TransitionModel& model,
                 const std::vector<std::vector<int>>& allowed) {
  Fst result;
  result.start = 0;
  StateNumbering<int> now;
  now.Number(graph.start);
  for (const std::vector<int>& phones : allowed) {
    StateNumbering<int> next;
    const int first_next = result.num_states() + now.size();
    for (int i = 0; i < now.size(); ++i) {
      const int s = result.AddState();
      for (const Arc& arc : graph.states[now[i]].arcs) {
        if (std::ranges::count(phones, model.Phone(arc.input)) == 0) continue;
        result.AddArc(s, {arc.input, arc.output, arc.cost, first_next + next.Number(arc.next)});
      }
    }
    now = std::move(next);
  }
  for (int i = 0; i < now.size(); ++i) result.states.push_back({{}, graph.states[now[i]].final_cost});
  Connect(result);
  return result;
}

// Then each arc costs what taking it loses against the best way on, wherever a chunk is cut.
void MakeBestPathFree(Fst& phones) {
  PushCosts(phones);
  Fst::State& start = phones.states[phones.start];
  float best = start.final_cost;
  for (const Arc& arc : start.arcs) best = std::min(best, arc.cost);
  start.final_cost -= best;
  for (Arc& arc : start.arcs) arc.cost -= best;
}

}  // namespace

void SupervisionOptions::Register(Options& options) {
  options.Add("left-tolerance", &left_tolerance, "A phone may begin this many input frames early");
  options.Add("right-tolerance", &right_tolerance, "A phone may end this many input frames late");
  options.Add("frame-subsampling-factor", &frame_subsampling_factor, "Input frames per frame of supervision");
  options.Add("weight", &weight, "The weight of these utterances in training");
  options.Add("lm-scale", &lm_scale, "Scale of the lattice's graph costs");
  options.Add("convert-to-pdfs", &convert_to_pdfs, "Label arcs with pdf + 1, not with transition ids");
}

void SupervisionOptions::Check() const {
  if (frame_subsampling_factor < 1) Fail("--frame-subsampling-factor must be positive");
  if (left_tolerance < 0 || right_tolerance < 0) Fail("a tolerance must not be negative");
  if (int64_t{left_tolerance} + right_tolerance + 1 < frame_subsampling_factor) {
    Fail("the two tolerances must add up to at least --frame-subsampling-factor less one");
  }
  if (!(lm_scale >= 0 && lm_scale < 1)) Fail("--lm-scale must be at least 0 and less than 1");
}

TimedPhones TimedPhones::FromAlignment(const IntPairs& phones) {
  TimedPhones timed{{}, {0}};
  timed.fst.start = timed.fst.AddState();
  for (const auto& [phone, length] : phones) {
    if (length < 1 || length > kMostUtteranceFrames - timed.frames.back()) {
      Fail("phone {} has length {}", phone, length);
    }
    const int next = timed.fst.AddState();
    timed.fst.AddArc(next - 1, {phone, phone, 0, next});
    timed.frames.push_back(timed.frames.back() + length);
  }
  timed.fst.states.back().final_cost = 0;
  return timed;
}

TimedPhones TimedPhones::FromLattice(CompactLattice lattice) {
  Connect(lattice);
  if (lattice.start == kNoState) return FromAlignment({});
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
  constexpr const char* kMend = "pass it through lattice-align-phones --replace-output-symbols=true";
  TimedPhones timed{{}, std::vector<int>(lattice.num_states())};
  timed.fst.start = lattice.start;
  for (const CompactLattice::State& state : lattice.states) {
    const int s = timed.fst.AddState();
    if (!state.final_transitions.empty()) Fail("the lattice has frames on a final state: {}", kMend);
    timed.fst.states[s].final_cost = state.final_cost.graph;
    for (const CompactLattice::Arc& arc : state.arcs) {
      if (arc.label == kEpsilon) Fail("the lattice has an arc without a phone: {}", kMend);
      timed.fst.AddArc(s, {arc.label, arc.label, arc.cost.graph, arc.next});
      timed.frames[arc.next] = timed.frames[s] + arc.transitions.size();
    }
  }
  return timed;
}

std::optional<Supervision> MakeSupervision(TimedPhones phones, const ContextDependency& tree,
                                           const TransitionModel& model, const SupervisionOptions& options) {
  const std::vector<std::vector<int>> allowed = AllowedPhones(phones, options);
  if (allowed.empty()) return std::nullopt;
  for (Fst::State& state : phones.fst.states) {
    for (Arc& arc : state.arcs) arc.cost *= options.lm_scale;
    if (state.is_final()) state.final_cost *= options.lm_scale;
  }
  if (options.lm_scale != 0) MakeBestPathFree(phones.fst);
  Supervision supervision;
  supervision.fst =
      UnrollInTime(ExpandPhones(phones.fst, tree, model, /*with_transition_costs=*/false), model, allowed);
  if (supervision.fst.start == kNoState) return std::nullopt;
  if (options.convert_to_pdfs) RelabelWithPdfs(model, supervision.fst);
  supervision.weight = options.weight;
  supervision.frames_per_sequence = allowed.size();
  supervision.label_dim = options.convert_to_pdfs ? tree.num_pdfs() : model.num_ids();
  return supervision;
}

}  // namespace jebena

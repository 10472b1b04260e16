// The algorithms that OpenFst does for us. This is the only file that includes it, and it is C++17.
#include <fst/arcsort.h>
#include <fst/compose.h>
#include <fst/encode.h>
#include <fst/minimize.h>
#include <fst/push.h>
#include <fst/rmepsilon.h>
#include <fst/shortest-path.h>
#include <fst/vector-fst.h>

#include "base/error.h"
#include "wfst/algorithms.h"

namespace jebena {
namespace {

using Foreign = fst::StdVectorFst;

Foreign ToOpenFst(const Fst& ours) {
  Foreign theirs;
  theirs.ReserveStates(ours.num_states());
  for (const Fst::State& state : ours.states) {
    const int s = theirs.AddState();
    theirs.SetFinal(s, state.final_cost);
    theirs.ReserveArcs(s, state.arcs.size());
    for (const Arc& arc : state.arcs)
      theirs.AddArc(s, fst::StdArc(arc.input, arc.output, arc.cost, arc.next));
  }
  theirs.SetStart(ours.start);
  return theirs;
}

// Frees our copy, since graphs can be large.
Foreign MoveToOpenFst(Fst& ours) { return ToOpenFst(std::exchange(ours, {})); }

void CopyState(const fst::StdFst& theirs, int s, Fst::State& state) {
  state.final_cost = theirs.Final(s).Value();
  state.arcs.reserve(theirs.NumArcs(s));
  for (fst::ArcIterator<fst::StdFst> arcs(theirs, s); !arcs.Done(); arcs.Next()) {
    const fst::StdArc& arc = arcs.Value();
    state.arcs.push_back({arc.ilabel, arc.olabel, arc.weight.Value(), arc.nextstate});
  }
}

Fst FromOpenFst(const fst::StdFst& theirs) {
  Fst ours;
  ours.start = theirs.Start();
  for (fst::StateIterator<fst::StdFst> states(theirs); !states.Done(); states.Next()) {
    CopyState(theirs, states.Value(), ours.states[ours.AddState()]);
  }
  if (theirs.Properties(fst::kError, false) != 0) Fail("OpenFst could not process the graph");
  return ours;
}

}  // namespace

Fst Compose(const Fst& left, const Fst& right) {
  // With both sorted, each pair of states walks the shorter list of arcs and searches the longer.
  Foreign first = ToOpenFst(left), second = ToOpenFst(right);
  fst::ArcSort(&first, fst::StdOLabelCompare());
  fst::ArcSort(&second, fst::StdILabelCompare());
  Fst result = FromOpenFst(fst::StdComposeFst(first, second, fst::CacheOptions(true, 0)));
  Connect(result);
  return result;
}

void MinimizeEncoded(Fst& fst, float tolerance) {
  Connect(fst);
  if (fst.start == kNoState) return;
  Foreign graph = MoveToOpenFst(fst);
  fst::ArcMap(&graph, fst::QuantizeMapper<fst::StdArc>(tolerance));
  fst::EncodeMapper<fst::StdArc> code(fst::kEncodeLabels | fst::kEncodeWeights, fst::ENCODE);
  fst::Encode(&graph, &code);
  // The public Minimize would come to the same call, after compiling its case for transducers.
  fst::internal::AcceptorMinimize(&graph);
  fst::Decode(&graph, code);
  fst = FromOpenFst(graph);
}

void RemoveEpsilons(Fst& fst) {
  Foreign graph = MoveToOpenFst(fst);
  fst::RmEpsilon(&graph);
  fst = FromOpenFst(graph);
}

void PushCosts(Fst& fst) {
  Foreign graph = MoveToOpenFst(fst);
  fst::Push(&graph, fst::REWEIGHT_TO_INITIAL);
  fst = FromOpenFst(graph);
}

Fst ShortestPath(const Fst& fst) {
  const Foreign graph = ToOpenFst(fst);
  using Queue = fst::AutoQueue<int>;
  using Filter = fst::AnyArcFilter<fst::StdArc>;
  std::vector<fst::TropicalWeight> distances;
  Queue queue(graph, &distances, Filter());
  // As above: the public ShortestPath also compiles the search for n paths.
  std::vector<std::pair<int, size_t>> parents;
  int last = kNoState;
  Foreign path;
  if (fst::internal::SingleShortestPath(
          graph, &distances, fst::ShortestPathOptions<fst::StdArc, Queue, Filter>(&queue, Filter()), &last,
          &parents)) {
    fst::internal::SingleShortestPathBacktrace(graph, &path, parents, last);
  }
  Fst result = FromOpenFst(path);
  JEBENA_CHECK(TopSort(result));
  return result;
}

}  // namespace jebena

// The algorithms that OpenFst does for us. This is the only file that includes it, and it is C++17.
#include <fst/arcsort.h>
#include <fst/compose.h>
#include <fst/extensions/ngram/ngram-fst.h>
#include <fst/matcher-fst.h>
#include <fst/push.h>
#include <fst/rmepsilon.h>
#include <fst/vector-fst.h>

#include "base/error.h"
#include "wfst/algorithms.h"
#include "wfst/growth.h"
#include "wfst/look_ahead.h"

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

Fst FromOpenFst(const fst::StdFst& theirs, const char* unit = "states copied") {
  Fst ours;
  Growth growth(unit);
  ours.start = theirs.Start();
  for (fst::StateIterator<fst::StdFst> states(theirs); !states.Done(); states.Next()) {
    CopyState(theirs, states.Value(), ours.states[ours.AddState()]);
    growth.Step();
  }
  if (theirs.Properties(fst::kError, false) != 0) Fail("OpenFst could not process the graph");
  return ours;
}

// With both sorted, each pair of states walks the shorter list of arcs and searches the longer.
Fst ComposeUntrimmed(Foreign left, Foreign right) {
  fst::ArcSort(&left, fst::StdOLabelCompare());
  fst::ArcSort(&right, fst::StdILabelCompare());
  return FromOpenFst(fst::StdComposeFst(left, right, fst::CacheOptions(true, 0)), "states composed");
}

}  // namespace

Fst Compose(const Fst& left, const Fst& right) {
  Fst result = ComposeUntrimmed(ToOpenFst(left), ToOpenFst(right));
  Connect(result);
  return result;
}

void RemoveEpsilons(Fst& fst) {
  Foreign graph = MoveToOpenFst(fst);
  fst::RmEpsilon(&graph);
  fst = FromOpenFst(graph);
}

Fst ReadNgramFst(const std::string& path) {
  const std::unique_ptr<fst::StdFst> grammar(fst::NGramFst<fst::StdArc>::Read(path));
  if (!grammar) Fail("{} is damaged or cut short", path);
  return FromOpenFst(*grammar);
}

std::map<int, int> WriteLookAheadFst(const std::string& path, const Fst& fst) {
  const fst::StdOLabelLookAheadFst graph{fst::StdConstFst(ToOpenFst(fst))};
  std::ofstream file(path, std::ios::binary);
  if (!graph.Write(file, fst::FstWriteOptions(path)) || !file.flush()) FailWithErrno("cannot write {}", path);
  std::vector<std::pair<int, int>> pairs;
  fst::LabelLookAheadRelabeler<fst::StdArc>::RelabelPairs(graph, &pairs);
  return {pairs.begin(), pairs.end()};
}

void PushCosts(Fst& fst) {
  Foreign graph = MoveToOpenFst(fst);
  fst::Push(&graph, fst::REWEIGHT_TO_INITIAL);
  fst = FromOpenFst(graph);
}

}  // namespace jebena

#include "engine/rewrite.h"

#include <numeric>

#include "engine/sum.h"

namespace jebena {
namespace {

template <class Use>
void ForSources(Graph::Node& node, const Use& use) {
  for (int& input : node.inputs) use(input);
  for (Graph::Term& term : node.terms) use(term.node);
}

void SkipIdentities(Graph& graph, Mode mode) {
  std::vector<int> stand_ins(graph.nodes.size());
  for (int i = 0; Graph::Node & node : graph.nodes) {
    ForSources(node, [&](int& source) { source = stand_ins[source]; });
    stand_ins[i] = node.op && node.op->IsIdentity(mode) ? node.inputs[0] : i;
    ++i;
  }
  for (Graph::Port& port : graph.outputs) port.node = stand_ins[port.node];
}

// Of the nodes that the outputs need, and 0 for the others.
std::vector<int> CountReaders(Graph& graph) {
  std::vector<int> readers(graph.nodes.size());
  for (const Graph::Port& port : graph.outputs) ++readers[port.node];
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    if (readers[i] > 0) ForSources(graph.nodes[i], [&](int source) { ++readers[source]; });
  }
  return readers;
}

void Prune(Graph& graph) {
  const std::vector<int> readers = CountReaders(graph);
  std::vector<int> places(graph.nodes.size());
  std::vector<Graph::Node> kept;
  for (size_t i = 0; i < places.size(); ++i) {
    if (readers[i] == 0) continue;
    places[i] = static_cast<int>(kept.size());
    ForSources(kept.emplace_back(std::move(graph.nodes[i])), [&](int& source) { source = places[source]; });
  }
  graph.nodes = std::move(kept);
  for (Graph::Port& port : graph.outputs) port.node = places[port.node];
}

class Fusion {
 public:
  Fusion(Graph& graph, bool whole_sequences)
      : graph_(graph), readers_(CountReaders(graph)), pads_(whole_sequences) {}

  void Apply(Graph::Node& node) const {
    if (node.op == SumOp()) return GiveTermToSource(node);
    const Graph::Node* source = node.inputs.size() == 1 ? ReadOnlyHere(node.inputs[0]) : nullptr;
    if (source == nullptr) return;
    if (node.op->reads_terms() && source->op == SumOp() && LieSideBySide(*source)) {
      node.terms = source->terms;
      node.inputs.clear();
    } else if (auto both = source->terms.empty() ? node.op->After(*source->op) : nullptr) {
      node.op = std::move(both);
      node.inputs = source->inputs;
    }
  }

 private:
  const Graph::Node* ReadOnlyHere(int index) const {
    return readers_[index] == 1 && graph_.nodes[index].op ? &graph_.nodes[index] : nullptr;
  }

  // Whole rows of a node, each used once, and none of them beyond a sequence's end.
  bool IsShift(const Graph::Term& term) const {
    return !term.fixed_time && term.cols == graph_.nodes[term.node].cols && (term.offset == 0 || !pads_);
  }

  bool LieSideBySide(const Graph::Node& sum) const {
    int64_t cols = 0;
    for (const Graph::Term& term : sum.terms) cols += term.cols;
    return cols == sum.cols && std::ranges::all_of(sum.terms, [&](const Graph::Term& term) {
             return IsShift(term) && term.scale == 1;
           });
  }

  void GiveTermToSource(Graph::Node& sum) const {
    if (sum.terms.size() != 2 || sum.terms[1].col != 0) return;
    const bool second_is_later = sum.terms[1].node > sum.terms[0].node;
    const Graph::Term main = sum.terms[second_is_later], other = sum.terms[!second_is_later];
    const Graph::Node* source = ReadOnlyHere(main.node);
    if (source == nullptr || !source->op->adds_a_term() || !source->terms.empty()) return;
    if (!IsShift(main) || main.offset != 0 || main.scale != 1 || !IsShift(other)) return;
    sum = *source;
    sum.terms = {other};
  }

  const Graph& graph_;
  std::vector<int> readers_;
  bool pads_;
};

}  // namespace

Graph Rewritten(const Graph& graph, const Request& request) {
  Graph result;
  result.nodes = graph.nodes;
  for (const std::string& name : request.outputs) result.outputs.push_back({name, graph.OutputNode(name)});
  SkipIdentities(result, request.mode);
  Prune(result);
  if (!request.fuse) return result;
  const Fusion fusion(result, request.whole_sequences);
  for (Graph::Node& node : result.nodes) fusion.Apply(node);
  Prune(result);
  return result;
}

}  // namespace jebena

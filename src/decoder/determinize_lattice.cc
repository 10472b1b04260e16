// A subset construction over words, in which an element carries the costs and the transition ids that its
// best path still owes. Arcs are made in order of the best complete path through them, so the work can stop
// at the beam, or earlier, and what exists by then is the lattice of a narrower beam.
#include "decoder/determinize_lattice.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "decoder/lattice_ops.h"
#include "hmm/transition_model.h"
#include "wfst/algorithms.h"
#include "wfst/string_trie.h"
#include "wfst/subset_table.h"

namespace jebena {
namespace {

bool IsCheaper(LatticeCost a, LatticeCost b) {
  return std::pair(a.total(), a.graph) < std::pair(b.total(), b.graph);
}

class LatticeDeterminizer {
 public:
  // `input` is sorted, and has a path.
  LatticeDeterminizer(const Lattice& input, float beam)
      : input_(input), to_end_(CostsToEnd(input)), beam_(beam), arrivals_(input.num_states()) {}

  DeterminizedLattice Run(int max_mem, int64_t most_steps) {
    // The start has no arc to take a common cost, so its subset is not normalised.
    std::vector<Element> start = Close({{input_.start, StringTrie::kEmpty, {}}});
    result_.start = StateOf(start, 0);
    while (!tasks_.empty()) {
      std::ranges::pop_heap(tasks_, std::greater());
      Task task = std::move(tasks_.back());
      tasks_.pop_back();
      waiting_elements_ -= task.elements.size();
      if ((max_mem > 0 && Exceeds(max_mem)) || steps_ > most_steps) {
        beam_ = static_cast<float>(task.excess);
        break;
      }
      AddArc(task);
    }
    Connect(result_);
    SortLattice(result_);
    return {std::move(result_), beam_};
  }

 private:
  struct Element {
    int state;
    int string;
    LatticeCost cost;

    bool CostIsNear(const Element& other) const {
      return std::abs(cost.graph - other.cost.graph) <= kCostTolerance &&
             std::abs(cost.acoustic - other.cost.acoustic) <= kCostTolerance;
    }
  };
  // An arc still to be made.
  struct Task {
    double excess;  // Of its best path over the best of all.
    int from, word;
    std::vector<Element> elements;

    bool operator>(const Task& other) const {
      return std::tie(excess, from, word) > std::tie(other.excess, other.from, other.word);
    }
  };
  // The best way into a state so far. Its last transition joins the trie only if it stays the best.
  struct Arrival {
    int string = -1;
    int transition = kEpsilon;
    LatticeCost cost;
  };

  // Strings and waiting tasks are scratch, which grows with the length of an utterance however narrow the
  // beam is. It has a larger allowance of its own.
  bool Exceeds(size_t max_mem) const {
    constexpr size_t kScratchShare = 8, kBytesPerString = 40;
    const size_t kept = (seeds_.num_elements() + subsets_.num_elements()) * sizeof(Element) + arc_bytes_;
    const size_t scratch = strings_.size() * kBytesPerString + tasks_.size() * sizeof(Task) +
                           waiting_elements_ * sizeof(Element);
    return kept > max_mem || scratch > kScratchShare * max_mem;
  }

  double Excess(int from, double onward_cost) const {
    return from_start_[from] + onward_cost - to_end_[input_.start];
  }

  // Follows the arcs without words, in topological order, and keeps the states where a word or the end can
  // come.
  std::vector<Element> Close(const std::vector<Element>& seed) {
    const auto arrive = [&](int state, const Arrival& arrival) {
      if (arrivals_[state].string < 0) {
        heap_.push_back(state);
        std::ranges::push_heap(heap_, std::greater());
      } else if (!IsCheaper(arrival.cost, arrivals_[state].cost)) {
        return;
      }
      arrivals_[state] = arrival;
    };
    for (const Element& element : seed) arrive(element.state, {element.string, kEpsilon, element.cost});
    std::vector<Element> closure;
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::greater());
      const int s = heap_.back();
      heap_.pop_back();
      const Arrival arrival = std::exchange(arrivals_[s], {});
      const int string = strings_.Append(arrival.string, arrival.transition);
      steps_ += 1 + std::ssize(input_.states[s].arcs);
      bool is_needed = input_.states[s].is_final();
      for (const Lattice::Arc& arc : input_.states[s].arcs) {
        is_needed |= arc.output != kEpsilon;
        if (arc.output == kEpsilon) arrive(arc.next, {string, arc.input, arrival.cost + arc.cost});
      }
      if (is_needed) closure.push_back({s, string, arrival.cost});
    }
    return closure;
  }

  // Takes the best cost and the common transitions out of the elements, and returns them.
  Element Normalize(std::vector<Element>& elements) {
    Element common = elements[0];
    for (const Element& element : elements) {
      if (IsCheaper(element.cost, common.cost)) common.cost = element.cost;
      common.string = strings_.CommonPrefix(common.string, element.string);
    }
    for (Element& element : elements) {
      steps_ += strings_.Length(element.string);
      element.cost = element.cost - common.cost;
      element.string = strings_.WithoutFirst(strings_.Length(common.string), element.string);
    }
    return common;
  }

  void AddArc(Task& task) {
    const Element head = Normalize(task.elements);
    const int seed = seeds_.Insert(task.elements);
    if (seed == seed_targets_.size()) {
      std::vector<Element> closure = Close(task.elements);
      Element tail = Normalize(closure);
      tail.state = StateOf(closure, from_start_[task.from] + (head.cost + tail.cost).total());
      seed_targets_.push_back(tail);
    }
    const Element& tail = seed_targets_[seed];
    std::vector<int> transitions = strings_.Labels(head.string);
    for (const int transition : strings_.Labels(tail.string)) transitions.push_back(transition);
    arc_bytes_ += sizeof(CompactLattice::Arc) + transitions.size() * sizeof(int);
    result_.states[task.from].arcs.push_back(
        {task.word, head.cost + tail.cost, std::move(transitions), tail.state});
  }

  // The order of the tasks makes the first path that reaches a subset its cheapest.
  int StateOf(const std::vector<Element>& subset, double from_start) {
    const int state = subsets_.Insert(subset);
    if (state < result_.num_states()) return state;
    result_.AddState();
    from_start_.push_back(from_start);
    SetFinal(state, subset);
    AddTasks(state, subset);
    return state;
  }

  void SetFinal(int state, const std::vector<Element>& subset) {
    Element best = {kNoState, StringTrie::kEmpty, LatticeCost::Infinite()};
    for (const Element& element : subset) {
      const LatticeCost cost = element.cost + input_.states[element.state].final_cost;
      if (IsCheaper(cost, best.cost)) best = {element.state, element.string, cost};
    }
    if (best.state == kNoState || Excess(state, best.cost.total()) > beam_) return;
    result_.states[state].final_cost = best.cost;
    result_.states[state].final_transitions = strings_.Labels(best.string);
  }

  void AddTasks(int state, const std::vector<Element>& subset) {
    moves_.clear();
    for (const Element& element : subset) {
      for (const Lattice::Arc& arc : input_.states[element.state].arcs) {
        if (arc.output == kEpsilon) continue;
        moves_.push_back(
            {arc.output, {arc.next, strings_.Append(element.string, arc.input), element.cost + arc.cost}});
      }
    }
    steps_ += std::ssize(moves_);
    std::ranges::sort(moves_, {}, [](const std::pair<int, Element>& move) {
      const auto& [word, to] = move;
      return std::tuple(word, to.state, to.cost.total(), to.cost.graph, to.string);
    });
    const auto excess = [&](const Element& to) { return Excess(state, to.cost.total() + to_end_[to.state]); };
    for (auto move = moves_.begin(); move != moves_.end();) {
      Task task = {HUGE_VAL, state, move->first, {}};
      for (; move != moves_.end() && move->first == task.word; ++move) {
        const Element& to = move->second;
        if (!task.elements.empty() && task.elements.back().state == to.state) continue;
        task.elements.push_back(to);
        task.excess = std::min(task.excess, excess(to));
      }
      if (task.excess > beam_) continue;
      // Hopeless alignments of the same words would otherwise pile up over a long utterance.
      std::erase_if(task.elements, [&](const Element& to) { return excess(to) > task.excess + 2 * beam_; });
      waiting_elements_ += task.elements.size();
      tasks_.push_back(std::move(task));
      std::ranges::push_heap(tasks_, std::greater());
    }
  }

  const Lattice& input_;
  std::vector<double> to_end_;
  float beam_;

  CompactLattice result_;
  std::vector<double> from_start_;

  size_t arc_bytes_ = 0;
  int64_t steps_ = 0;  // Arcs followed and transitions moved, which the time goes by.
  StringTrie strings_;
  SubsetTable<Element> subsets_;
  // Subsets before their closure, each with the state it leads to and what the closure adds to the arc.
  SubsetTable<Element> seeds_;
  std::vector<Element> seed_targets_;
  std::vector<Task> tasks_;
  size_t waiting_elements_ = 0;

  std::vector<Arrival> arrivals_;
  std::vector<int> heap_;
  std::vector<std::pair<int, Element>> moves_;
};

// The widest beam, up to `beam`, that leaves a sorted lattice at most that many arcs.
float BeamFor(const Lattice& lattice, float beam, size_t most_arcs) {
  const std::vector<double> to_end = CostsToEnd(lattice);
  std::vector<double> from_start(lattice.num_states(), HUGE_VAL);
  from_start[lattice.start] = 0;
  std::vector<float> excesses;
  for (int s = 0; s < lattice.num_states(); ++s) {
    for (const Lattice::Arc& arc : lattice.states[s].arcs) {
      const double cost = from_start[s] + arc.cost.total();
      from_start[arc.next] = std::min(from_start[arc.next], cost);
      excesses.push_back(static_cast<float>(cost + to_end[arc.next] - to_end[lattice.start]));
    }
  }
  if (excesses.size() <= most_arcs) return beam;
  std::ranges::nth_element(excesses, excesses.begin() + static_cast<ptrdiff_t>(most_arcs));
  return std::min(beam, excesses[most_arcs]);
}

}  // namespace

DeterminizedLattice DeterminizeWords(Lattice lattice, float beam, int max_mem, int64_t most_arcs) {
  // Narrower than this, only near ties remain. If even those are too many, the best path is kept alone.
  constexpr float kNarrowestBeam = 0.05F;
  constexpr int64_t kStepsForEachArc = 50;
  if (most_arcs > 0 && lattice.start != kNoState) {
    SortLattice(lattice);
    beam = std::min(beam, std::max(BeamFor(lattice, beam, most_arcs), kNarrowestBeam));
  }
  const int64_t most_steps = most_arcs > 0 ? kStepsForEachArc * most_arcs : INT64_MAX;
  // If memory or time runs out early, a lattice pruned beforehand gets further.
  for (;; beam /= 2) {
    Prune(lattice, beam);
    if (lattice.start == kNoState) return {{}, beam};
    DeterminizedLattice result = LatticeDeterminizer(lattice, beam).Run(max_mem, most_steps);
    if (result.beam >= beam / 2 && result.lattice.start != kNoState) return result;
    if (beam < kNarrowestBeam) break;
  }
  lattice = Expand(BestPath(Compact(lattice)));
  SortLattice(lattice);
  return {LatticeDeterminizer(lattice, kNarrowestBeam).Run(0, INT64_MAX).lattice, 0};
}

// Phones pose as words, with negative labels, on the one transition per phone that leaves its first state.
DeterminizedLattice DeterminizePhones(Lattice lattice, const TransitionModel& model, float beam,
                                      int max_mem) {
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    for (size_t a = 0; a < lattice.states[s].arcs.size(); ++a) {
      Lattice::Arc arc = lattice.states[s].arcs[a];
      if (arc.input == kEpsilon) continue;
      model.CheckId(arc.input);
      if (model.HmmStateOf(arc.input) != 0 || model.IsSelfLoop(arc.input)) continue;
      const int phone_label = -model.Phone(arc.input);
      if (arc.output == kEpsilon) {
        arc.output = phone_label;
      } else {
        lattice.states.emplace_back().arcs = {{kEpsilon, phone_label, {}, arc.next}};
        arc.next = lattice.num_states() - 1;
      }
      lattice.states[s].arcs[a] = arc;
    }
  }
  DeterminizedLattice result = DeterminizeWords(std::move(lattice), beam, max_mem);
  for (CompactLattice::State& state : result.lattice.states) {
    for (CompactLattice::Arc& arc : state.arcs) arc.label = std::max(arc.label, kEpsilon);
  }
  return result;
}

}  // namespace jebena

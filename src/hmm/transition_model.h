// The numbering of HMM transitions that graphs, alignments and lattices use, and their probabilities.
//
// A transition state is a state of a phone's HMM together with pdfs that the tree can give it. They are
// sorted and numbered from 1. Transition ids number the arcs of all transition states in turn, also from 1,
// which leaves 0 for epsilon.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "hmm/context_dependency.h"
#include "hmm/topology.h"

namespace jebena {

class Options;

struct TransitionUpdateOptions {
  void Register(Options& options);

  float floor = 0.01;
  float min_count = 5;
};

class TransitionModel {
 public:
  struct Tuple {
    int phone, hmm_state, forward_pdf, self_loop_pdf;
    auto operator<=>(const Tuple&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  TransitionModel(const ContextDependency& tree, Topology topology);
  static TransitionModel Read(Reader& in);
  void Write(Writer& out) const;

  const Topology& topology() const { return topology_; }
  int num_pdfs() const { return num_pdfs_; }
  // Both are the largest valid number.
  int num_ids() const { return static_cast<int>(arcs_.size()) - 1; }
  int num_states() const { return static_cast<int>(tuples_.size()); }

  // Look-ups by transition id are not checked: pass ids from a file through CheckId or CheckIds first.
  void CheckId(int id) const;
  void CheckIds(std::span<const int> ids) const;
  int Pdf(int id) const { return pdfs_[id]; }
  int Phone(int id) const { return TupleOf(StateOf(id)).phone; }
  int HmmStateOf(int id) const { return TupleOf(StateOf(id)).hmm_state; }
  int NextHmmState(int id) const { return arcs_[id].next_hmm_state; }
  int PdfClass(int id) const { return arcs_[id].pdf_class; }
  int StateOf(int id) const { return arcs_[id].state; }
  // Its place among the transitions of its HMM state.
  int IndexOf(int id) const { return id - first_ids_[StateOf(id)]; }
  bool IsSelfLoop(int id) const { return self_loops_[StateOf(id)] == id; }
  // Whether it leads to the end of the phone.
  bool IsFinal(int id) const { return arcs_[id].is_final; }
  float LogProb(int id) const { return log_probs_[id]; }
  // For an id that is no self-loop: given that the state is left.
  float LogProbIgnoringSelfLoop(int id) const { return LogProb(id) - LeavingLogProb(StateOf(id)); }
  // The choice between staying and leaving has one scale, the choice among the ways out another.
  float ScaledLogProb(int id, float transition_scale, float self_loop_scale) const;
  // Indexed by transition id; entry 0 is -1.
  std::span<const int> pdf_table() const { return pdfs_; }

  // Look-ups by transition state.
  const Tuple& TupleOf(int state) const { return tuples_[state - 1]; }
  int NumTransitions(int state) const { return first_ids_[state + 1] - first_ids_[state]; }
  int Id(int state, int index) const { return first_ids_[state] + index; }
  // 0 if it has none.
  int SelfLoopOf(int state) const { return self_loops_[state]; }
  // log(1 - the self-loop's probability).
  float LeavingLogProb(int state) const { return leaving_log_probs_[state]; }

  // These throw if the model has no such state, as happens with another model's tree.
  int FindState(const Tuple& tuple) const;
  // The transition state of each emitting HMM state of the window's central phone.
  std::vector<int> StatesInContext(const ContextDependency& tree, std::span<const int> window) const;

  // Lines such as "number of pdfs 488".
  std::string Info() const;

  // Maximum likelihood, from counts indexed by transition id. Returns the gain in log-likelihood.
  double Update(std::span<const double> counts, const TransitionUpdateOptions& options);

 private:
  struct ArcFacts {
    int state = 0, next_hmm_state = 0, pdf_class = 0;
    bool is_final = false;
  };

  // With the probabilities of the topology.
  TransitionModel(Topology topology, std::vector<Tuple> tuples);
  void NumberTransitions();
  void ComputeLeavingLogProbs();

  Topology topology_;
  std::vector<Tuple> tuples_;
  int num_pdfs_ = 0;
  // By transition state.
  std::vector<int> first_ids_, self_loops_;
  std::vector<float> leaving_log_probs_;
  // By transition id.
  std::vector<ArcFacts> arcs_;
  std::vector<int> pdfs_;
  std::vector<float> log_probs_;
};

// From the head of any model file: a GMM, a network, or a transition model alone.
TransitionModel ReadTransitionModel(const std::string& name);

}  // namespace jebena

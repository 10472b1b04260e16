// The shape of each phone's HMM: the file lang/topo, which is also the head of every model.
#pragma once

#include <vector>

#include "base/encoding.h"

namespace jebena {

// States of a phone that have the same pdf class share a pdf. A frame is emitted on leaving a state, from
// one class on its self-loop and another on the other arcs; the two differ in chain models.
struct HmmState {
  static constexpr int kNoClass = -1;
  struct Transition {
    int next;
    float probability;
    bool operator==(const Transition&) const = default;
  };

  bool is_emitting() const { return forward_class != kNoClass; }
  bool operator==(const HmmState&) const = default;

  int forward_class = kNoClass;
  int self_loop_class = kNoClass;
  std::vector<Transition> transitions;
};

// State 0 is the start. The last state is the end: it alone emits nothing and has no transitions.
using Hmm = std::vector<HmmState>;

class Topology {
 public:
  struct Entry {
    std::vector<int> phones;
    Hmm hmm;
  };

  Topology() = default;
  explicit Topology(const std::vector<Entry>& entries);
  static Topology Read(Reader& in);
  void Write(Writer& out) const;

  // In rising order; 0 is never a phone.
  const std::vector<int>& phones() const { return phones_; }
  bool HasPhone(int phone) const { return phone > 0 && phone < hmm_of_.size() && hmm_of_[phone] >= 0; }
  // These throw for an unknown phone.
  const Hmm& HmmOf(int phone) const;
  int NumPdfClasses(int phone) const;
  // The fewest frames in which the phone can be crossed.
  int MinLength(int phone) const;
  // Whether any state has a pdf class of its own for the self-loop.
  bool HasSelfLoopClasses() const;

  bool operator==(const Topology&) const = default;

 private:
  std::vector<int> phones_;
  std::vector<int> hmm_of_;  // By phone; -1 where there is none.
  std::vector<Hmm> hmms_;
};

// The fewest transitions from each state to the end; -1 where there is no path.
std::vector<int> DistancesToEnd(const Hmm& hmm);

}  // namespace jebena

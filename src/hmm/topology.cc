#include "hmm/topology.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"

namespace jebena {
namespace {

// Tables are indexed by phone, so a damaged number must not size them.
constexpr int kLargestPhone = 1 << 20;

void CheckHmm(const Hmm& hmm) {
  if (hmm.size() < 2 || hmm.back().is_emitting() || !hmm.back().transitions.empty()) {
    Fail("an HMM needs an emitting state, and a last state without pdf class or transitions");
  }
  std::set<int> classes;
  for (size_t s = 0; s + 1 < hmm.size(); ++s) {
    if (hmm[s].forward_class < 0 || hmm[s].self_loop_class < 0) {
      Fail("state {} has no pdf class; only the last state of an HMM may be without one", s);
    }
    classes.insert({hmm[s].forward_class, hmm[s].self_loop_class});
    std::set<int> targets;
    for (const auto& [next, probability] : hmm[s].transitions) {
      if (next < 0 || next >= hmm.size()) Fail("state {} leads to state {}, which does not exist", s, next);
      if (!targets.insert(next).second) Fail("state {} has two transitions to state {}", s, next);
      if (!std::isfinite(probability) || probability <= 0) {
        Fail("state {} has a transition of probability {}; it must be positive", s, probability);
      }
    }
  }
  if (*classes.rbegin() != classes.size() - 1)
    Fail("the pdf classes of an HMM must be 0, 1, ... with no gap");
  const std::vector<int> distances = DistancesToEnd(hmm);
  if (std::ranges::count(distances, -1) > 0) Fail("an HMM has a state with no path to its last state");
}

Hmm ReadTextHmm(Reader& in) {
  Hmm hmm;
  while (!in.Accept("</TopologyEntry>")) {
    in.Expect("<State>");
    if (const int index = in.Int(); index != hmm.size()) {
      Fail("expected state {}, found state {}", hmm.size(), index);
    }
    HmmState& state = hmm.emplace_back();
    if (in.Accept("<PdfClass>")) {
      state.forward_class = state.self_loop_class = in.Int();
    } else if (in.Accept("<ForwardPdfClass>")) {
      state.forward_class = in.Int();
      in.Expect("<SelfLoopPdfClass>");
      state.self_loop_class = in.Int();
    }
    while (in.Accept("<Transition>")) state.transitions.push_back({in.Int(), in.Float()});
    in.Expect("</State>");
  }
  return hmm;
}

std::vector<Topology::Entry> ReadTextEntries(Reader& in) {
  std::vector<Topology::Entry> entries;
  while (in.Accept("<TopologyEntry>")) {
    Topology::Entry& entry = entries.emplace_back();
    in.Expect("<ForPhones>");
    while (!in.Accept("</ForPhones>")) entry.phones.push_back(in.Int());
    entry.hmm = ReadTextHmm(in);
  }
  return entries;
}

// A count of -1 before the real one announces that states have two classes.
std::vector<Topology::Entry> ReadBinaryEntries(Reader& in) {
  const std::vector<int> phones = in.IntList(), entry_of = in.IntList();
  int count = in.Int();
  const bool two_classes = count == -1;
  if (two_classes) count = in.Count();
  std::vector<Topology::Entry> entries;
  for (int e = 0; e < count; ++e) {
    Hmm& hmm = entries.emplace_back().hmm;
    for (int states = in.Count(); states > 0; --states) {
      HmmState& state = hmm.emplace_back();
      state.forward_class = in.Int();
      state.self_loop_class = two_classes ? in.Int() : state.forward_class;
      for (int arcs = in.Count(); arcs > 0; --arcs) state.transitions.push_back({in.Int(), in.Float()});
    }
  }
  for (const int phone : phones) {
    if (phone < 0 || phone >= entry_of.size() || entry_of[phone] < 0 || entry_of[phone] >= count) {
      Fail("the topology lists phone {} but gives it no HMM", phone);
    }
    entries[entry_of[phone]].phones.push_back(phone);
  }
  return entries;
}

void WriteTextHmm(Writer& out, const Hmm& hmm, bool two_classes) {
  for (int s = 0; s < hmm.size(); ++s) {
    out.Token("<State>").Int(s);
    if (hmm[s].is_emitting()) {
      out.Token(two_classes ? "<ForwardPdfClass>" : "<PdfClass>").Int(hmm[s].forward_class);
      if (two_classes) out.Token("<SelfLoopPdfClass>").Int(hmm[s].self_loop_class);
    }
    for (const auto& arc : hmm[s].transitions) out.Token("<Transition>").Int(arc.next).Float(arc.probability);
    out.Token("</State>").Newline();
  }
}

void WriteBinaryHmm(Writer& out, const Hmm& hmm, bool two_classes) {
  out.Int(static_cast<int>(hmm.size()));
  for (const HmmState& state : hmm) {
    out.Int(state.forward_class);
    if (two_classes) out.Int(state.self_loop_class);
    out.Int(static_cast<int>(state.transitions.size()));
    for (const auto& arc : state.transitions) out.Int(arc.next).Float(arc.probability);
  }
}

}  // namespace

std::vector<int> DistancesToEnd(const Hmm& hmm) {
  std::vector<int> distances(hmm.size(), -1);
  distances.back() = 0;
  for (int distance = 0; std::ranges::count(distances, distance) > 0; ++distance) {
    for (size_t s = 0; s < hmm.size(); ++s) {
      for (const auto& arc : hmm[s].transitions) {
        if (distances[s] < 0 && distances[arc.next] == distance) distances[s] = distance + 1;
      }
    }
  }
  return distances;
}

Topology::Topology(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    InContext(fmt::format("topology entry {}", hmms_.size() + 1), [&] { CheckHmm(entry.hmm); });
    for (const int phone : entry.phones) {
      if (phone <= 0 || phone > kLargestPhone) Fail("{} in the topology is not a valid phone number", phone);
      if (HasPhone(phone)) Fail("the topology lists phone {} twice", phone);
      if (phone >= hmm_of_.size()) hmm_of_.resize(phone + 1, -1);
      hmm_of_[phone] = static_cast<int>(hmms_.size());
      phones_.push_back(phone);
    }
    hmms_.push_back(entry.hmm);
  }
  if (phones_.empty()) Fail("the topology has no phones");
  std::ranges::sort(phones_);
}

Topology Topology::Read(Reader& in) {
  in.Expect("<Topology>");
  const std::vector<Entry> entries = in.binary() ? ReadBinaryEntries(in) : ReadTextEntries(in);
  in.Expect("</Topology>");
  return Topology(entries);
}

void Topology::Write(Writer& out) const {
  const bool two_classes = HasSelfLoopClasses();
  out.Token("<Topology>").Newline();
  if (out.binary()) {
    out.IntList(phones_).IntList(hmm_of_);
    if (two_classes) out.Int(-1);
    out.Int(static_cast<int>(hmms_.size()));
    for (const Hmm& hmm : hmms_) WriteBinaryHmm(out, hmm, two_classes);
  } else {
    for (int h = 0; h < hmms_.size(); ++h) {
      out.Token("<TopologyEntry>").Newline().Token("<ForPhones>").Newline();
      for (const int phone : phones_) {
        if (hmm_of_[phone] == h) out.Int(phone);
      }
      out.Newline().Token("</ForPhones>").Newline();
      WriteTextHmm(out, hmms_[h], two_classes);
      out.Token("</TopologyEntry>").Newline();
    }
  }
  out.Token("</Topology>").Newline();
}

const Hmm& Topology::HmmOf(int phone) const {
  if (!HasPhone(phone)) Fail("the topology has no phone {}; is it from another lang folder?", phone);
  return hmms_[hmm_of_[phone]];
}

int Topology::NumPdfClasses(int phone) const {
  int largest = 0;
  for (const HmmState& state : HmmOf(phone)) {
    largest = std::max({largest, state.forward_class, state.self_loop_class});
  }
  return largest + 1;
}

int Topology::MinLength(int phone) const { return DistancesToEnd(HmmOf(phone))[0]; }

bool Topology::HasSelfLoopClasses() const {
  for (const Hmm& hmm : hmms_) {
    for (const HmmState& state : hmm) {
      if (state.forward_class != state.self_loop_class) return true;
    }
  }
  return false;
}

}  // namespace jebena

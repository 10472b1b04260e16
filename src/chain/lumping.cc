#include "chain/lumping.h"

#include <algorithm>
#include <cmath>

#include "chain/state_numbering.h"

namespace jebena {
namespace {

// An arc as one of its ends sees it.
struct Link {
  int label, other;
  double probability;
};
using Links = std::vector<Link>;

int RoundedLog(double probability) { return std::lround(1024 * std::log(std::max(probability, 1e-300))); }

// Redirects links to the classes of their states, and adds up those that then coincide.
Links SumByClass(Links links, const std::vector<int>& classes) {
  for (Link& link : links) link.other = classes[link.other];
  const auto target = [](const Link& link) { return std::pair(link.label, link.other); };
  std::ranges::stable_sort(links, {}, target);
  Links sums;
  for (const Link& link : links) {
    if (sums.empty() || target(sums.back()) != target(link)) sums.push_back({link.label, link.other, 0});
    sums.back().probability += link.probability;
  }
  return sums;
}

// Splits classes until the members of each have the same links to every class.
std::vector<int> Refine(std::vector<int> classes, const std::vector<Links>& links) {
  for (int count = 0;;) {
    StateNumbering<std::vector<int>> signatures;
    std::vector<int> finer;
    for (int s = 0; s < links.size(); ++s) {
      std::vector<int> signature = {classes[s]};
      for (const Link& link : SumByClass(links[s], classes)) {
        signature.insert(signature.end(), {link.label, link.other, RoundedLog(link.probability)});
      }
      finer.push_back(signatures.Number(signature));
    }
    if (signatures.size() == count) return finer;
    count = signatures.size();
    classes = std::move(finer);
  }
}

std::vector<Links> OutgoingLinks(const Fst& fst) {
  std::vector<Links> links(fst.num_states());
  for (int s = 0; s < fst.num_states(); ++s) {
    for (const Arc& arc : fst.states[s].arcs)
      links[s].push_back({arc.input, arc.next, std::exp(-1.0 * arc.cost)});
  }
  return links;
}

// Visits within a limited number of steps depend on a state's past alone, so they serve as well as v itself.
std::vector<double> CountVisits(const std::vector<Links>& outgoing, int start) {
  constexpr int kLeastSteps = 100;
  std::vector<double> visits(outgoing.size());
  const auto some_unseen = [&] { return std::ranges::count(visits, 0.0) > 0; };
  for (int step = 0; step < kLeastSteps || (step <= visits.size() && some_unseen()); ++step) {
    std::vector<double> next(visits.size());
    next[start] = 1;
    for (int s = 0; s < visits.size(); ++s) {
      for (const Link& link : outgoing[s]) next[link.other] += visits[s] * link.probability;
    }
    visits = std::move(next);
  }
  return visits;
}

std::vector<int> ClassesByFuture(const Fst& fst, const std::vector<Links>& outgoing) {
  std::vector<int> endings;
  for (const Fst::State& state : fst.states) endings.push_back(RoundedLog(std::exp(-state.final_cost)));
  return Refine(endings, outgoing);
}

std::vector<int> ClassesByPast(int start, const std::vector<Links>& outgoing,
                               const std::vector<double>& visits) {
  std::vector<Links> incoming(outgoing.size());
  for (int s = 0; s < outgoing.size(); ++s) {
    for (const Link& link : outgoing[s]) {
      incoming[link.other].push_back({link.label, s, visits[s] * link.probability / visits[link.other]});
    }
  }
  std::vector<int> is_start(outgoing.size());
  is_start[start] = 1;
  return Refine(is_start, incoming);
}

Fst MergeClasses(const Fst& fst, const std::vector<Links>& outgoing, const std::vector<double>& visits,
                 const std::vector<int>& classes) {
  const int count = std::ranges::max(classes) + 1;
  std::vector<Links> flows(count);
  std::vector<double> class_visits(count), endings(count);
  for (int s = 0; s < fst.num_states(); ++s) {
    class_visits[classes[s]] += visits[s];
    endings[classes[s]] += visits[s] * std::exp(-fst.states[s].final_cost);
    for (const Link& link : outgoing[s]) {
      flows[classes[s]].push_back({link.label, link.other, visits[s] * link.probability});
    }
  }
  Fst merged;
  merged.start = classes[fst.start];
  for (int c = 0; c < count; ++c) {
    const auto cost = [&](double flow) { return static_cast<float>(std::log(class_visits[c] / flow)); };
    merged.states[merged.AddState()].final_cost = endings[c] > 0 ? cost(endings[c]) : kInfiniteCost;
    for (const Link& flow : SumByClass(std::move(flows[c]), classes)) {
      merged.AddArc(c, {flow.label, flow.label, cost(flow.probability), flow.other});
    }
  }
  return merged;
}

}  // namespace

Fst LumpStates(Fst fst) {
  for (int before = 0; before != fst.num_states();) {
    before = fst.num_states();
    for (const bool by_past : {true, false}) {
      const std::vector<Links> outgoing = OutgoingLinks(fst);
      const std::vector<double> visits = CountVisits(outgoing, fst.start);
      fst =
          MergeClasses(fst, outgoing, visits,
                       by_past ? ClassesByPast(fst.start, outgoing, visits) : ClassesByFuture(fst, outgoing));
    }
  }
  return fst;
}

}  // namespace jebena

#include "hmm/transition_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/options.h"
#include "matrix/matrix_io.h"
#include "table/codec.h"

namespace jebena {
namespace {

std::vector<TransitionModel::Tuple> PossibleTuples(const ContextDependency& tree, const Topology& topology) {
  std::vector<TransitionModel::Tuple> tuples;
  for (const int phone : topology.phones()) {
    const Hmm& hmm = topology.HmmOf(phone);
    for (int s = 0; s + 1 < hmm.size(); ++s) {
      const auto pairs =
          tree.PossiblePdfPairs(phone, hmm[s].forward_class, hmm[s].self_loop_class, topology.phones());
      if (pairs.empty()) {
        Fail("the tree has no pdf for state {} of phone {}; was it built with another topology?", s, phone);
      }
      for (const auto& [forward, self_loop] : pairs) tuples.push_back({phone, s, forward, self_loop});
    }
  }
  return tuples;
}

// Flooring and normalising undo each other a little; three rounds settle it.
std::vector<double> FlooredDistribution(std::span<const double> counts, double floor) {
  std::vector<double> shares(counts.begin(), counts.end());
  for (int round = 0; round < 3; ++round) {
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share = std::max(share / total, floor);
  }
  return shares;
}

}  // namespace

void TransitionUpdateOptions::Register(Options& options) {
  options.Add("transition-floor", &floor, "The least probability of a transition");
  options.Add("transition-min-count", &min_count, "States seen on fewer frames keep their probabilities");
  options.AddFixed("share-for-pdfs", "false");
}

TransitionModel::TransitionModel(const ContextDependency& tree, Topology topology)
    : topology_(std::move(topology)), tuples_(PossibleTuples(tree, topology_)) {
  NumberTransitions();
}

TransitionModel::TransitionModel(Topology topology, std::vector<Tuple> tuples)
    : topology_(std::move(topology)), tuples_(std::move(tuples)) {
  if (!std::ranges::is_sorted(tuples_)) Fail("the transition states are out of order; the model is damaged");
  NumberTransitions();
}

void TransitionModel::NumberTransitions() {
  first_ids_ = self_loops_ = {0};
  arcs_ = {{}};
  pdfs_ = {-1};
  log_probs_ = {0};
  for (int state = 1; state <= num_states(); ++state) {
    const Tuple& tuple = TupleOf(state);
    const Hmm& hmm = topology_.HmmOf(tuple.phone);
    const int end = static_cast<int>(hmm.size()) - 1;
    const auto [least_pdf, most_pdf] = std::minmax(tuple.forward_pdf, tuple.self_loop_pdf);
    if (tuple.hmm_state < 0 || tuple.hmm_state >= end || least_pdf < 0 || most_pdf > kLargestPdf) {
      Fail("transition state {} has an impossible HMM state or pdf; the model is damaged", state);
    }
    num_pdfs_ = std::max(num_pdfs_, most_pdf + 1);
    first_ids_.push_back(num_ids() + 1);
    self_loops_.push_back(0);
    const HmmState& from = hmm[tuple.hmm_state];
    for (const auto& [next, probability] : from.transitions) {
      const bool loops = next == tuple.hmm_state;
      arcs_.push_back({state, next, loops ? from.self_loop_class : from.forward_class, next == end});
      pdfs_.push_back(loops ? tuple.self_loop_pdf : tuple.forward_pdf);
      log_probs_.push_back(std::log(probability));
      if (loops) self_loops_.back() = num_ids();
    }
  }
  first_ids_.push_back(num_ids() + 1);
  ComputeLeavingLogProbs();
}

void TransitionModel::ComputeLeavingLogProbs() {
  leaving_log_probs_.assign(num_states() + 1, 0);
  for (int state = 1; state <= num_states(); ++state) {
    if (const int loop = SelfLoopOf(state)) {
      leaving_log_probs_[state] = std::log(std::max(1 - std::exp(LogProb(loop)), 1e-10f));
    }
  }
}

TransitionModel TransitionModel::Read(Reader& in) {
  in.Expect("<TransitionModel>");
  Topology topology = Topology::Read(in);
  const bool triples = in.Accept("<Triples>");
  if (!triples) in.Expect("<Tuples>");
  std::vector<Tuple> tuples;
  for (int count = in.Count(); count > 0; --count) {
    Tuple tuple{in.Int(), in.Int(), in.Int(), 0};
    tuple.self_loop_pdf = triples ? tuple.forward_pdf : in.Int();
    tuples.push_back(tuple);
  }
  in.Expect(triples ? "</Triples>" : "</Tuples>");

  TransitionModel model(std::move(topology), std::move(tuples));
  in.Expect("<LogProbs>");
  model.log_probs_ = ReadVector(in);
  if (model.log_probs_.size() != model.arcs_.size() ||
      !std::ranges::all_of(model.log_probs_, [](float x) { return std::isfinite(x); })) {
    Fail("expected a finite probability for each of {} transitions; the model is damaged", model.num_ids());
  }
  in.Expect("</LogProbs>");
  in.Expect("</TransitionModel>");
  model.ComputeLeavingLogProbs();
  return model;
}

void TransitionModel::Write(Writer& out) const {
  const bool triples = !topology_.HasSelfLoopClasses();
  out.Token("<TransitionModel>").Newline();
  topology_.Write(out);
  out.Token(triples ? "<Triples>" : "<Tuples>").Int(num_states()).Newline();
  for (const Tuple& tuple : tuples_) {
    out.Int(tuple.phone).Int(tuple.hmm_state).Int(tuple.forward_pdf);
    if (!triples) out.Int(tuple.self_loop_pdf);
    out.Newline();
  }
  out.Token(triples ? "</Triples>" : "</Tuples>").Newline().Token("<LogProbs>").Newline();
  WriteVector(out, log_probs_);
  out.Token("</LogProbs>").Newline().Token("</TransitionModel>").Newline();
}

void TransitionModel::CheckId(int id) const {
  if (id < 1 || id > num_ids()) {
    Fail("found transition id {}, but the model has 1 to {}; was this made with another model?", id,
         num_ids());
  }
}

void TransitionModel::CheckIds(std::span<const int> ids) const {
  for (const int id : ids) CheckId(id);
}

float TransitionModel::ScaledLogProb(int id, float transition_scale, float self_loop_scale) const {
  if (transition_scale == self_loop_scale || IsSelfLoop(id)) return self_loop_scale * LogProb(id);
  return self_loop_scale * LeavingLogProb(StateOf(id)) + transition_scale * LogProbIgnoringSelfLoop(id);
}

int TransitionModel::FindState(const Tuple& tuple) const {
  const auto found = std::ranges::lower_bound(tuples_, tuple);
  if (found == tuples_.end() || *found != tuple) {
    Fail("the model lacks state {} of phone {} with pdf {}; the tree and the model do not belong together",
         tuple.hmm_state, tuple.phone, tuple.forward_pdf);
  }
  return static_cast<int>(found - tuples_.begin()) + 1;
}

std::vector<int> TransitionModel::StatesInContext(const ContextDependency& tree,
                                                  std::span<const int> window) const {
  const int phone = window[tree.central_position()];
  const Hmm& hmm = topology_.HmmOf(phone);
  std::vector<int> states;
  for (int s = 0; s + 1 < hmm.size(); ++s) {
    states.push_back(FindState(
        {phone, s, tree.Pdf(window, hmm[s].forward_class), tree.Pdf(window, hmm[s].self_loop_class)}));
  }
  return states;
}

std::string TransitionModel::Info() const {
  return fmt::format(
      "number of phones {}\nnumber of pdfs {}\nnumber of transition-ids {}\n"
      "number of transition-states {}\n",
      topology_.phones().back(), num_pdfs(), num_ids(), num_states());
}

double TransitionModel::Update(std::span<const double> counts, const TransitionUpdateOptions& options) {
  if (counts.size() != arcs_.size()) {
    Fail("the statistics do not count this model's {} transitions; are they from another?", num_ids());
  }
  if (!(options.floor > 0)) Fail("--transition-floor must be positive");
  double gain = 0;
  for (int state = 1; state <= num_states(); ++state) {
    const auto own = counts.subspan(Id(state, 0), NumTransitions(state));
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    if (own.size() < 2 || total <= 0 || total < options.min_count) continue;
    const std::vector<double> shares = FlooredDistribution(own, options.floor);
    for (int index = 0; index < own.size(); ++index) {
      float& log_prob = log_probs_[Id(state, index)];
      gain += own[index] * (std::log(shares[index]) - log_prob);
      log_prob = static_cast<float>(std::log(shares[index]));
    }
  }
  ComputeLeavingLogProbs();
  return gain;
}

TransitionModel ReadTransitionModel(const std::string& name) { return ReadObject<TransitionModel>(name); }

}  // namespace jebena

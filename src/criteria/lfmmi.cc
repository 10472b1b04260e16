#include "criteria/lfmmi.h"

#include <bit>
#include <numeric>

#include "chain/den_graph.h"
#include "chain/untimed.h"

namespace jebena {
namespace {

DenominatorGraph::Adjacency GroupArcs(const Fst& den, bool by_destination) {
  DenominatorGraph::Adjacency adjacency;
  adjacency.first.resize(den.states.size() + 1);
  for (int from = 0; from < den.num_states(); ++from) {
    for (const Arc& arc : den.states[from].arcs) ++adjacency.first[(by_destination ? arc.next : from) + 1];
  }
  std::partial_sum(adjacency.first.begin(), adjacency.first.end(), adjacency.first.begin());
  adjacency.arcs.resize(adjacency.first.back());
  std::vector<int> next = adjacency.first;
  for (int from = 0; from < den.num_states(); ++from) {
    for (const Arc& arc : den.states[from].arcs) {
      adjacency.arcs[next[by_destination ? arc.next : from]++] = {by_destination ? from : arc.next,
                                                                  arc.input - 1, std::exp(-arc.cost)};
    }
  }
  return adjacency;
}

// Adds a copy of a sequence's graph for each frame, less the states that no path is in then. It starts at the
// trellis's last state, and its ends meet in a new last state.
void AppendUnrolled(const Supervision& supervision, int sequence, Trellis& trellis) {
  const Fst& graph = supervision.e2e_fsts[sequence];
  const int frames = supervision.frames_per_sequence;
  const std::vector<std::vector<char>> live = StatesOnPaths(graph, frames);
  if (!live[0][graph.start])
    Fail("the supervision of sequence {} has no path of {} frames", sequence, frames);

  int last = static_cast<int>(trellis.final_log_weights.size()) - 1;
  std::vector<int> now(graph.num_states(), last), next(graph.num_states());
  for (int t = 0; t < frames; ++t) {
    const bool is_end = t + 1 == frames;
    last += is_end;
    for (int s = 0; s < graph.num_states(); ++s) next[s] = live[t + 1][s] && !is_end ? ++last : last;
    const int row = t * supervision.num_sequences + sequence;
    for (int s = 0; s < graph.num_states(); ++s) {
      if (!live[t][s]) continue;
      for (const Arc& arc : graph.states[s].arcs) {
        if (!live[t + 1][arc.next]) continue;
        const float cost = arc.cost + (is_end ? graph.states[arc.next].final_cost : 0);
        trellis.arcs.push_back({now[s], next[arc.next], row, arc.input - 1, -cost});
      }
    }
    now.swap(next);
  }
  trellis.final_log_weights.resize(last + 1, -kInfiniteCost);
}

}  // namespace

void ChainOptions::Register(Options& options) {
  options.Add("l2-regularize", &l2_regularize, "A penalty on the squares of the chain outputs");
  options.Add("out-of-range-regularize", &out_of_range_regularize,
              "A further penalty on outputs beyond +-30");
  options.Add("leaky-hmm-coefficient", &leaky_hmm_coefficient,
              "The probability of a jump to any state of the denominator");
  options.Add("xent-regularize", &xent_regularize,
              "The weight of the cross-entropy objective of 'output-xent'");
  options.AddIgnored("numerator-graph-threads");
}

std::vector<std::string> ChainOutputNames(bool with_xent) {
  if (with_xent) return {"output", "output-xent"};
  return {"output"};
}

DenominatorGraph MakeDenominatorGraph(const Fst& den, int num_pdfs) {
  if (num_pdfs < 1) Fail("the network has no output node 'output'");
  if (den.start == kNoState) Fail("the denominator graph is empty");
  for (const Fst::State& state : den.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.input >= 1 && arc.input <= num_pdfs) continue;
      Fail(
          "the denominator graph has the label {}, but the network has {} outputs; they come from different "
          "trees",
          arc.input, num_pdfs);
    }
  }
  return {GroupArcs(den, true), GroupArcs(den, false), DenominatorStartProbabilities(den), num_pdfs};
}

Trellis MakeTrellis(const Supervision& supervision) {
  if (supervision.is_end_to_end()) {
    Trellis trellis = {.arcs = {}, .final_log_weights = {-kInfiniteCost}};
    for (int n = 0; n < supervision.num_sequences; ++n) AppendUnrolled(supervision, n, trellis);
    trellis.final_log_weights.back() = 0;
    return trellis;
  }
  const Fst& fst = supervision.fst;
  const std::vector<int> frames = StateFrames(fst);
  const int length = supervision.frames_per_sequence;
  Trellis trellis;
  for (int from = 0; from < fst.num_states(); ++from) {
    trellis.final_log_weights.push_back(-fst.states[from].final_cost);
    const int row = frames[from] % length * supervision.num_sequences + frames[from] / length;
    for (const Arc& arc : fst.states[from].arcs)
      trellis.arcs.push_back({from, arc.next, row, arc.input - 1, -arc.cost});
  }
  return trellis;
}

Lfmmi::Lfmmi(Device& device, const Fst& den, int num_pdfs, const ChainOptions& options)
    : device_(device), options_(options), denominator_(MakeDenominatorGraph(den, num_pdfs)) {
  if (!(options.leaky_hmm_coefficient > 0 && options.leaky_hmm_coefficient < 1)) {
    Fail("--leaky-hmm-coefficient must lie between 0 and 1");
  }
}

std::shared_ptr<const Trellis> Lfmmi::TrellisOf(const Supervision& supervision) const {
  if (supervision.label_dim != denominator_.num_pdfs) {
    Fail("the examples have {} pdfs, but the network has {} outputs; they come from different trees",
         supervision.label_dim, denominator_.num_pdfs);
  }
  const auto trellis = std::make_shared<Trellis>(MakeTrellis(supervision));
  device_.Prepare(*trellis);
  return trellis;
}

void Lfmmi::Load(Targets targets) {
  const auto& [given, frame_weights, trellis] = std::get<GraphTargets>(targets);
  const Supervision& supervision = *given;
  trellis_ = trellis ? trellis : TrellisOf(supervision);
  // With room to spare, or each largest numerator so far would allocate.
  posteriors_.Reshape(device_, 1, static_cast<int>(std::bit_ceil(trellis_->arcs.size())));
  sequences_ = supervision.num_sequences;
  weight_ = supervision.weight;
  const int rows = static_cast<int>(frame_weights.size());
  device_.Upload({frame_weights.data(), rows, 1}, frame_weights_.Reshape(device_, rows, 1));
}

void Lfmmi::Start(std::span<const Output> outputs) {
  const Output chain = outputs[0], xent = outputs.size() > 1 ? outputs[1] : Output{};
  if (!xent.scores.empty() && xent.scores.cols() != chain.scores.cols())
    Fail("the network's nodes 'output' and 'output-xent' have different dimensions");
  sums_ = {.frames = static_cast<double>(chain.scores.rows())};
  const float l2 = weight_ * options_.l2_regularize;
  device_.Repeat([&] {
    if (l2 != 0) device_.SumSquares(chain.scores, &sums_.squares);
    if (!chain.gradient.empty())
      device_.Map({Formula::kScorePenalty, l2, options_.out_of_range_regularize}, chain.scores, chain.scores,
                  chain.gradient);
    device_.Denominator(denominator_, options_.leaky_hmm_coefficient, sequences_, chain.scores, weight_,
                        chain.gradient, &sums_.denominator);
  });
  device_.Once([&] { StartNumerator(chain, xent); });
}

void Lfmmi::StartNumerator(Output chain, Output xent) {
  const std::span<float> posteriors = posteriors_.view().Row(0).first(trellis_->arcs.size());
  device_.ForwardBackward(*trellis_, chain.scores, posteriors, &sums_.numerator);
  if (!chain.gradient.empty()) device_.AddAtArcs(*trellis_, posteriors, -weight_, chain.gradient);

  if (!xent.scores.empty()) device_.DotAtArcs(*trellis_, posteriors, xent.scores, &sums_.cross_entropy);
  if (!xent.gradient.empty()) {
    device_.Fill(0, xent.gradient);
    device_.AddAtArcs(*trellis_, posteriors, -weight_ * options_.xent_regularize, xent.gradient);
  }
  for (const MatrixView gradient : {chain.gradient, xent.gradient}) {
    if (!gradient.empty() && !frame_weights_.view().empty())
      device_.ScaleRows(frame_weights_.view(), gradient);
  }
}

Score Lfmmi::Finish() {
  const float l2 = weight_ * options_.l2_regularize;
  return {.log_probability = weight_ * (sums_.numerator - sums_.denominator),
          .l2_term = -0.5 * l2 * sums_.squares,
          .cross_entropy = weight_ * sums_.cross_entropy,
          .frames = weight_ * sums_.frames};
}

std::vector<Labels> Lfmmi::Align(const RowLayout& layout, ConstMatrixView host) const {
  std::vector<double> totals(trellis_->final_log_weights.size(), -INFINITY);
  std::vector<const Trellis::Arc*> came_by(totals.size());
  totals[0] = 0;
  for (const Trellis::Arc& arc : trellis_->arcs) {
    const double total = totals[arc.from] + arc.log_weight + host(arc.row, arc.col);
    if (total > totals[arc.to]) std::tie(totals[arc.to], came_by[arc.to]) = std::pair(total, &arc);
  }
  for (size_t state = 0; state < totals.size(); ++state) totals[state] += trellis_->final_log_weights[state];
  const auto best = std::ranges::max_element(totals);
  std::vector<Labels> paths(sequences_, Labels(std::isfinite(*best) ? layout.rows() / sequences_ : 0));
  for (const Trellis::Arc* arc = came_by[best - totals.begin()]; arc != nullptr && std::isfinite(*best);
       arc = came_by[arc->from])
    paths[arc->row % sequences_][arc->row / sequences_] = arc->col;
  return paths;
}

}  // namespace jebena

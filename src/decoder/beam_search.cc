#include "decoder/beam_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "decoder/lazy_graph.h"
#include "hmm/transition_model.h"
#include "wfst/structure.h"

namespace jebena {
namespace {
// Pruning when the links have doubled keeps its total work linear.
constexpr size_t kLinksBetweenPrunings = 1 << 17;
}  // namespace

BeamSearch::BeamSearch(const SearchOptions& options) : options_(options) {
  if (!(options.beam > 0 && options.lattice_beam >= 0 && options.beam_delta > 0)) {
    Fail("--beam, --lattice-beam and --beam-delta must be positive");
  }
  if (options.max_active < 2 || options.min_active < 0) {
    Fail("--max-active must be at least 2, and --min-active at least 0");
  }
  options_.min_active = std::min(options.min_active, options.max_active);
}

BeamSearch::Outcome BeamSearch::Run(const SearchGraph& graph, FrameScorer& scorer) {
  Begin(graph);
  Advance(scorer);
  return Finish();
}

void BeamSearch::Begin(const SearchGraph& graph) {
  whole_ = &graph, lazy_ = nullptr;
  Start(graph);
}

void BeamSearch::Begin(LazyGraph& graph) {
  whole_ = nullptr, lazy_ = &graph;
  graph.Tidy();
  Start(graph);
}

bool BeamSearch::Advance(FrameScorer& scorer) {
  lazy_ != nullptr ? Follow(*lazy_, scorer) : Follow(*whole_, scorer);
  return outcome_ != Outcome::kNoPath;
}

BeamSearch::Outcome BeamSearch::Finish() {
  if (outcome_ == Outcome::kNoPath) return outcome_;
  outcome_ = Outcome::kComplete;
  if (FinalCost(BestFinalToken()) == kInfiniteCost) outcome_ = Outcome::kPartial;
  return outcome_;
}

template <class Graph>
void BeamSearch::Start(Graph& graph) {
  outcome_ = Outcome::kNoPath;
  if (graph.start() == kNoState) return;
  outcome_ = Outcome::kPartial;
  if (token_of_state_.size() < graph.num_states()) token_of_state_.resize(graph.num_states(), -1);
  links_.clear();
  prune_at_ = kLinksBetweenPrunings;
  tokens_.assign(1, {graph.start(), 0});
  token_of_state_[graph.start()] = frame_begin_ = 0;
  FollowEpsilons(graph, options_.beam);
}

template <class Graph>
void BeamSearch::Follow(Graph& graph, FrameScorer& scorer) {
  if (scorer.num_pdfs() != graph.num_pdfs()) {
    Fail("there are scores for {} pdfs, but the transition model has {}; they are of different models",
         scorer.num_pdfs(), graph.num_pdfs());
  }
  if (!scorer.scores_all_pdfs()) frame_of_pdf_.assign(graph.num_pdfs(), -1);
  for (int frame = 0; frame < scorer.num_frames() && outcome_ != Outcome::kNoPath; ++frame) {
    const Limits limits = FindLimits();
    FollowEpsilons(graph, Emit(graph, Score(graph, scorer, frame, limits.cutoff), limits));
    if (frame_begin_ == num_tokens()) {
      outcome_ = Outcome::kNoPath;
    } else if (links_.size() > prune_at_) {
      Prune(false);
      prune_at_ = 2 * links_.size() + kLinksBetweenPrunings;
    }
  }
}

BeamSearch::Limits BeamSearch::FindLimits() {
  const auto frame = std::span(tokens_).subspan(frame_begin_);
  const auto best = std::ranges::min_element(frame, {}, &Token::cost);
  const int best_token = frame_begin_ + static_cast<int>(best - frame.begin());
  if (frame.size() <= options_.min_active) return {best_token, kInfiniteCost, kInfiniteCost};

  const float cutoff = best->cost + options_.beam;
  const auto within = std::ranges::count_if(frame, [&](const Token& token) { return token.cost <= cutoff; });
  if (within > options_.min_active && within <= options_.max_active)
    return {best_token, cutoff, options_.beam};

  costs_.resize(frame.size());
  std::ranges::transform(frame, costs_.begin(), &Token::cost);
  const auto last =
      costs_.begin() + (within > options_.max_active ? options_.max_active : options_.min_active);
  std::ranges::nth_element(costs_, last);
  return {best_token, *last, *last - best->cost + options_.beam_delta};
}

template <class Graph>
const float* BeamSearch::Score(const Graph& graph, FrameScorer& scorer, int frame, float cutoff) {
  pdfs_.clear();
  if (!scorer.scores_all_pdfs()) {
    for (const Token& token : std::span(tokens_).subspan(frame_begin_)) {
      if (token.cost > cutoff) continue;
      for (const SearchGraph::Arc& arc : graph.EmittingArcs(token.state)) {
        if (std::exchange(frame_of_pdf_[arc.pdf], frame) != frame) pdfs_.push_back(arc.pdf);
      }
    }
  }
  const float* scores = scorer.Score(frame, pdfs_);
  const auto check = [&](int pdf) {
    if (scores[pdf] < kInfiniteCost) return;
    Fail("frame {} has the log-likelihood {}; the features or the model are damaged", frame, scores[pdf]);
  };
  std::ranges::for_each(pdfs_, check);
  for (int pdf = 0; scorer.scores_all_pdfs() && pdf < graph.num_pdfs(); ++pdf) check(pdf);
  return scores;
}

// Returns whether the token is new.
bool BeamSearch::Reach(int from, const SearchGraph::Arc& arc, float cost, float log_likelihood) {
  int& to = token_of_state_[arc.next];
  const bool is_new = to < 0;
  if (is_new) {
    to = num_tokens();
    tokens_.push_back({arc.next, cost});
  } else if (cost - tokens_[to].cost > options_.lattice_beam) {
    return false;
  } else {
    tokens_[to].cost = std::min(tokens_[to].cost, cost);
  }
  links_.push_back({from, to, cost, log_likelihood, &arc});
  return is_new;
}

// Builds the next frame from the latest, and returns its cutoff.
template <class Graph>
[[gnu::flatten]] float BeamSearch::Emit(const Graph& graph, const float* scores, const Limits& limits) {
  const float scale = options_.acoustic_scale;
  const Token best = tokens_[limits.best_token];
  // The best token gives a tight cutoff before any other is expanded.
  float cutoff = kInfiniteCost;
  for (const SearchGraph::Arc& arc : graph.EmittingArcs(best.state)) {
    cutoff = std::min(cutoff, arc.cost - scale * scores[arc.pdf] + limits.next_beam);
  }
  const int begin = std::exchange(frame_begin_, num_tokens()), end = frame_begin_;
  for (int from = begin; from < end; ++from) {
    const Token token = tokens_[from];
    if (token.cost > limits.cutoff) continue;
    const float base = token.cost - best.cost;
    for (const SearchGraph::Arc& arc : graph.EmittingArcs(token.state)) {
      const float cost = base + arc.cost - scale * scores[arc.pdf];
      if (!(cost < cutoff)) continue;
      cutoff = std::min(cutoff, cost + limits.next_beam);
      Reach(from, arc, cost, scores[arc.pdf]);
    }
  }
  return cutoff;
}

// Completes the frame. Taking states from the lowest, each is expanded once, when its cost is settled.
template <class Graph>
[[gnu::flatten]] void BeamSearch::FollowEpsilons(Graph& graph, float cutoff) {
  const auto schedule = [&](int state) {
    if constexpr (std::is_same_v<Graph, LazyGraph>) {
      graph.Expand(state);
      if (token_of_state_.size() < graph.num_states()) token_of_state_.resize(2 * graph.num_states(), -1);
    }
    if (graph.EpsilonArcs(state).empty()) return;
    epsilon_heap_.emplace_back(graph.Rank(state), state);
    std::ranges::push_heap(epsilon_heap_, std::greater());
  };
  for (const Token& token : std::span(tokens_).subspan(frame_begin_)) schedule(token.state);
  while (!epsilon_heap_.empty()) {
    std::ranges::pop_heap(epsilon_heap_, std::greater());
    const int state = epsilon_heap_.back().second, from = token_of_state_[state];
    epsilon_heap_.pop_back();
    const float base = tokens_[from].cost;
    if (base >= cutoff) continue;
    for (const SearchGraph::Arc& arc : graph.EpsilonArcs(state)) {
      if (base + arc.cost < cutoff && Reach(from, arc, base + arc.cost, 0)) schedule(arc.next);
    }
  }
  for (const Token& token : std::span(tokens_).subspan(frame_begin_)) token_of_state_[token.state] = -1;
}

float BeamSearch::FinalCost(int token) const {
  if (outcome_ != Outcome::kComplete) return 0;
  const int state = tokens_[token].state;
  return lazy_ != nullptr ? lazy_->final_cost(state) : whole_->final_cost(state);
}

int BeamSearch::BestFinalToken() const {
  int best = frame_begin_;
  for (int token = best + 1; token < num_tokens(); ++token) {
    if (tokens_[token].cost + FinalCost(token) < tokens_[best].cost + FinalCost(best)) best = token;
  }
  return best;
}

// A token's excess is how much worse than the best path the best path through it is. Before the end, any
// token of the latest frame may yet turn out best.
void BeamSearch::Prune(bool at_end) {
  std::vector<float>& excess = costs_;
  excess.assign(tokens_.size(), kInfiniteCost);
  const int best = BestFinalToken();
  for (int token = frame_begin_; token < num_tokens(); ++token) {
    excess[token] =
        at_end ? (tokens_[token].cost + FinalCost(token)) - (tokens_[best].cost + FinalCost(best)) : 0;
  }
  const float beam = std::min(options_.lattice_beam, std::numeric_limits<float>::max());
  auto first_kept = links_.end();
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    const float through = excess[link->to] + (link->cost - tokens_[link->to].cost);
    if (through > beam) continue;
    excess[link->from] = std::min(excess[link->from], through);
    *--first_kept = *link;
  }
  links_.erase(links_.begin(), first_kept);

  new_index_.resize(tokens_.size());
  int kept = 0;
  for (int token = 0; token < num_tokens(); ++token) {
    new_index_[token] = kept;
    if (excess[token] <= beam) tokens_[kept++] = tokens_[token];
  }
  frame_begin_ = new_index_[frame_begin_];
  tokens_.resize(kept);
  for (Link& link : links_) {
    link.from = new_index_[link.from];
    link.to = new_index_[link.to];
  }
}

std::vector<BeamSearch::Step> BeamSearch::BestPath() const {
  JEBENA_CHECK(outcome_ != Outcome::kNoPath);
  std::vector<Step> path;
  int token = BestFinalToken();
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    if (link->to != token || link->cost != tokens_[token].cost) continue;
    path.push_back({link->arc, link->log_likelihood});
    token = link->from;
  }
  std::ranges::reverse(path);
  return path;
}

std::vector<int> BeamSearch::BestPhones(const TransitionModel& model) const {
  std::vector<int> phones;
  for (const Step& step : BestPath()) {
    if (step.arc->transition != kEpsilon) phones.push_back(model.Phone(step.arc->transition));
  }
  return phones;
}

Lattice BeamSearch::MakeLattice() {
  JEBENA_CHECK(outcome_ != Outcome::kNoPath);
  Prune(true);
  Lattice lattice = {0, std::vector<Lattice::State>(tokens_.size())};
  for (const Link& link : links_) {
    const LatticeCost cost = {link.arc->cost, 0 - options_.acoustic_scale * link.log_likelihood};
    lattice.states[link.from].arcs.push_back({link.arc->transition, link.arc->word, cost, link.to});
  }
  for (int token = frame_begin_; token < num_tokens(); ++token) {
    if (FinalCost(token) != kInfiniteCost) lattice.states[token].final_cost = {FinalCost(token), 0};
  }
  JEBENA_CHECK(TopSort(lattice));
  return lattice;
}

}  // namespace jebena

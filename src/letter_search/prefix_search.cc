#include "letter_search/prefix_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/path_sums.h"
#include "base/random.h"

namespace jebena {
namespace {

// Paths this far below the last place in a full beam are not followed; nearer ones may add up to a place.
constexpr float kMarginOfSums = 1;

}  // namespace

void BeamOptions::Register(Options& options) {
  options.Add("beam-size", &size, "The most hypotheses that are kept at each frame");
  options.Add("beam-threshold", &threshold, "Drop hypotheses that score this much below the best");
  options.Add("history-threshold", &history_threshold,
              "The same among hypotheses that differ only in words that the language model has forgotten");
}

uint64_t PrefixSearch::Hypothesis::StateHash() const {
  return MixBits(MixBits(PairKey(node, lm_state)) + PairKey(label, repeatable));
}

void PrefixSearch::FrameIndex::Clear() {
  // A table that one crowded frame has blown up would miss the cache for ever after.
  if (size_ < slots_.size() / 32 && slots_.size() > 4096) slots_.resize(slots_.size() / 2);
  size_ = 0;
  if (++stamp_ == 0) *this = {};
}

int PrefixSearch::FrameIndex::Insert(uint64_t hash, int index) {
  const size_t mask = slots_.size() - 1;
  size_t place = hash & mask;
  for (; slots_[place].stamp == stamp_; place = (place + 1) & mask) {
    if (slots_[place].hash == hash) return slots_[place].index;
  }
  slots_[place] = {hash, index, stamp_};
  if (++size_ > slots_.size() / 4) {
    size_ = 0;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.stamp == stamp_) Insert(slot.hash, slot.index);
    }
  }
  return index;
}

PrefixSearch::PrefixSearch(const Alphabet& alphabet, ConstMatrixView transitions, const SpellingGraph& graph,
                           const NgramScorer* lm, const BeamOptions& options)
    : alphabet_(alphabet),
      graph_(graph),
      lm_(lm),
      options_(options),
      after_(transitions.cols() + 1, alphabet.size()) {
  for (int to = 0; to < transitions.rows(); ++to) {
    for (int from = 0; from < transitions.cols(); ++from) after_(from + 1, to) = transitions(to, from);
  }
  if (lm != nullptr) memo_.emplace(*lm);
}

PrefixSearch::Result PrefixSearch::Run(ConstMatrixView scores, const SearchWeights& weights) {
  Begin(weights);
  Advance(scores);
  return Finish();
}

void PrefixSearch::Begin(const SearchWeights& weights) {
  weights_ = weights;
  offset_ = 0;
  links_.clear();
  live_links_ = 0;
  BeginFrame();
  next_ = {{.lm_state = memo_ ? memo_->Start() : 0, .label = alphabet_.blank()}};
}

void PrefixSearch::Advance(ConstMatrixView scores) {
  for (int t = 0; t < scores.rows(); ++t) {
    Prune();
    Tidy();
    BeginFrame();
    LoadScores(scores.Row(t));
    // In the order that raises the cutoff soonest: the best's successors, then all that need no new label.
    Extend(beam_[0]);
    for (const Hypothesis& from : beam_) Stay(from);
    for (size_t i = 1, ranked = 0; i < beam_.size(); ++i) {
      if (next_.size() > std::max<size_t>(2 * ranked, options_.size)) {
        cutoff_ = std::max(cutoff_, ScoreOfLastPlace() - kMarginOfSums);
        ranked = next_.size();
      }
      Extend(beam_[i]);
    }
  }
}

std::vector<int> PrefixSearch::BestSoFar() const {
  return OutputsOf(*std::ranges::max_element(next_, {}, &Hypothesis::score));
}

std::vector<int> PrefixSearch::OutputsOf(const Hypothesis& hypothesis) const {
  std::vector<int> outputs;
  for (int link = hypothesis.link; link != kNone; link = links_[link].earlier)
    outputs.push_back(links_[link].output);
  std::ranges::reverse(outputs);
  return outputs;
}

void PrefixSearch::BeginFrame() {
  next_.clear();
  index_.Clear();
  cutoff_ = -HUGE_VALF;
}

// Scores stay near zero, where floats are precise, and the offset takes the rest.
void PrefixSearch::LoadScores(std::span<const float> scores) {
  const float best = std::ranges::max(scores);
  frame_.assign(scores.begin(), scores.end());
  for (float& score : frame_) score -= best;
  if (alphabet_.is_asg()) {
    offset_ += best;
  } else {
    float sum = 0;
    for (const float score : frame_) sum += std::exp(score);
    offset_ -= std::log(sum);
  }
  if (alphabet_.separator() >= 0) frame_[alphabet_.separator()] += weights_.silence_score;
}

void PrefixSearch::Stay(const Hypothesis& from) {
  const auto say = [&](int label) {
    Hypothesis next = from;
    next.label = label;
    next.score += frame_[label] + TransitionsAfter(from.label)[label];
    Offer(next);
  };
  if (from.label != kNone) say(from.label);
  if (!alphabet_.is_asg() && from.label != alphabet_.blank()) say(alphabet_.blank());
}

void PrefixSearch::Extend(const Hypothesis& from) {
  const float* transitions = TransitionsAfter(from.label);
  const auto score_of = [&](int label) { return from.score + frame_[label] + transitions[label]; };
  for (const Arc& arc : graph_.Arcs(from.node)) {
    // The language model, which is slow to ask, can only lower this.
    if (score_of(arc.token) + Bonus(arc) < cutoff_ || arc.token == from.label) continue;
    Hypothesis next = from;
    next.score = score_of(arc.token);
    next.label = arc.token;
    if (alphabet_.repetitions() > 0) next.repeatable = arc.token;
    Offer(Cross(next, arc));
  }
  if (from.repeatable == kNone) return;
  for (int times = 1; times <= alphabet_.repetitions(); ++times) {
    Hypothesis next = from;
    next.label = alphabet_.num_tokens() + times - 1;
    next.score = score_of(next.label);
    next.repeatable = kNone;
    if (next.score >= cutoff_) Repeat(next, from.repeatable, times);
  }
}

void PrefixSearch::Repeat(const Hypothesis& from, int token, int times) {
  if (times == 0) return Offer(from);
  for (const Arc& arc : graph_.Arcs(from.node)) {
    if (arc.token == token) Repeat(Cross(from, arc), token, times - 1);
  }
}

// A word's score comes with its first token, like the look-ahead that it offsets.
float PrefixSearch::Bonus(const Arc& arc) const {
  return weights_.lm_weight * arc.look_ahead + (arc.begins_word ? weights_.word_score : 0);
}

PrefixSearch::Hypothesis PrefixSearch::Cross(Hypothesis from, const Arc& arc) {
  from.node = arc.next;
  from.score += Bonus(arc);
  if (arc.lm_word != kNone) {
    const LmMemo::Step step = memo_->Score(from.lm_state, arc.lm_word);
    from.score += weights_.lm_weight * step.log_prob;
    from.lm_state = step.next;
  }
  if (arc.output != kNone) {
    from.text = MixBits(from.text + arc.output + 1);
    links_.push_back({from.link, arc.output});
    from.link = static_cast<int>(links_.size()) - 1;
  }
  return from;
}

void PrefixSearch::Offer(const Hypothesis& hypothesis) {
  if (hypothesis.score < cutoff_) return;
  cutoff_ = std::max(cutoff_, hypothesis.score - options_.threshold);
  const int place = index_.Insert(hypothesis.text + hypothesis.StateHash(), static_cast<int>(next_.size()));
  if (place == next_.size()) {
    next_.push_back(hypothesis);
  } else {
    next_[place].score = LogAdd(next_[place].score, hypothesis.score);
  }
}

// What a hypothesis needs to be among the best `size` of those in next_.
float PrefixSearch::ScoreOfLastPlace() {
  if (next_.size() <= options_.size) return -HUGE_VALF;
  ranking_.clear();
  for (const Hypothesis& hypothesis : next_) ranking_.push_back(hypothesis.score);
  std::nth_element(ranking_.begin(), ranking_.begin() + options_.size - 1, ranking_.end(), std::greater());
  return ranking_[options_.size - 1];
}

void PrefixSearch::Prune() {
  std::erase_if(next_, [&](const Hypothesis& hypothesis) { return hypothesis.score < cutoff_; });
  // The first hypothesis of each state leads its group, and ranking_ has the group's best score in its place.
  index_.Clear();
  leaders_.resize(next_.size());
  ranking_.assign(next_.size(), -HUGE_VALF);
  for (int i = 0; i < next_.size(); ++i) {
    const int leader = leaders_[i] = index_.Insert(next_[i].StateHash(), i);
    ranking_[leader] = std::max(ranking_[leader], next_[i].score);
  }
  size_t kept = 0;
  for (int i = 0; i < next_.size(); ++i) {
    if (next_[i].score >= ranking_[leaders_[i]] - options_.history_threshold) next_[kept++] = next_[i];
  }
  next_.resize(kept);

  const float last = ScoreOfLastPlace();
  int64_t room_for_ties =
      options_.size - std::ranges::count_if(next_, [&](const Hypothesis& one) { return one.score > last; });
  beam_.clear();
  for (const Hypothesis& hypothesis : next_) {
    if (hypothesis.score > last || (hypothesis.score == last && room_for_ties-- > 0))
      beam_.push_back(hypothesis);
  }
  std::swap(beam_[0], *std::ranges::max_element(beam_, {}, &Hypothesis::score));
  const float best = beam_[0].score;
  offset_ += best;
  for (Hypothesis& hypothesis : beam_) hypothesis.score -= best;
}

// Forgets the answers and the links that the beam no longer needs.
void PrefixSearch::Tidy() {
  if (memo_ && memo_->size() > options_.tidy_after) {
    const LmMemo old = std::exchange(*memo_, LmMemo(*lm_));
    for (Hypothesis& hypothesis : beam_) hypothesis.lm_state = memo_->Adopt(old, hypothesis.lm_state);
  }
  if (links_.size() <= 2 * live_links_ + options_.tidy_after) return;
  std::vector<int> places(links_.size(), kNone);
  for (const Hypothesis& hypothesis : beam_) {
    for (int link = hypothesis.link; link != kNone && places[link] == kNone; link = links_[link].earlier)
      places[link] = 0;
  }
  const auto moved = [&](int link) { return link == kNone ? kNone : places[link]; };
  live_links_ = 0;
  for (size_t link = 0; link < links_.size(); ++link) {
    if (places[link] == kNone) continue;
    places[link] = static_cast<int>(live_links_);
    links_[live_links_++] = {moved(links_[link].earlier), links_[link].output};
  }
  links_.resize(live_links_);
  for (Hypothesis& hypothesis : beam_) hypothesis.link = moved(hypothesis.link);
}

// Hypotheses of one text all end in one state, where they are summed.
PrefixSearch::Result PrefixSearch::Finish() {
  beam_.swap(next_);
  BeginFrame();
  for (const Hypothesis& from : beam_) {
    for (const Arc& ending : graph_.Endings(from.node)) {
      const Hypothesis last = Cross(from, ending);
      const float closing = memo_ ? weights_.lm_weight * memo_->Finish(last.lm_state) : 0;
      Offer({last.text, last.score + closing, last.link});
    }
  }
  const Hypothesis& best = *std::ranges::max_element(next_.empty() ? beam_ : next_, {}, &Hypothesis::score);
  return {OutputsOf(best), offset_ + best.score, !next_.empty()};
}

}  // namespace jebena

#include "decoder/bayes_risk.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "decoder/lattice_ops.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

// Sums over the paths that put one word in one slot, weighted by their probabilities.
struct Vote {
  double posterior = 0, begin = 0, end = 0;

  void Add(double weight, int from, int to) {
    posterior += weight;
    begin += weight * from;
    end += weight * to;
  }
};
using Votes = std::map<int, Vote>;

class SlotAligner {
 public:
  // The lattice is sorted and connected. One more state ends all its paths.
  explicit SlotAligner(const CompactLattice& lattice)
      : times_(StateTimes(lattice)), entering_(times_.size()) {
    std::vector<double> log_alpha(times_.size());
    for (int s = 0; s < entering_.size(); ++s) {
      if (s > 0) log_alpha[s] = NormalizeShares(entering_[s]);
      if (s == lattice.num_states()) break;
      const auto add = [&](int next, int word, LatticeCost cost) {
        entering_[next].push_back({s, word, log_alpha[s] - cost.total()});
      };
      for (const CompactLattice::Arc& arc : lattice.states[s].arcs) add(arc.next, arc.label, arc.cost);
      if (lattice.states[s].is_final()) add(lattice.num_states(), kEpsilon, lattice.states[s].final_cost);
    }
  }

  // Returns the expected edit distance from the slots, and fills the votes of each.
  double Align(const std::vector<int>& slots, std::vector<Votes>& votes) {
    slots_ = slots;
    row_.resize(slots.size() + 1);
    moves_.resize(row_.size());
    Forward();
    votes = Backward();
    return distances_.back().back();
  }

 private:
  struct Link {
    int from, word;
    double share;  // Of the probability of reaching the state that it enters.
  };
  enum class Move : char { kFill, kInsert, kSkip };

  // From logarithms to shares; returns the logarithm of their sum.
  static double NormalizeShares(std::vector<Link>& links) {
    const double most = std::ranges::max_element(links, {}, &Link::share)->share;
    if (!std::isfinite(most)) Fail("the lattice has an infinite cost");
    double sum = 0;
    for (Link& link : links) sum += link.share = std::exp(link.share - most);
    for (Link& link : links) link.share /= sum;
    return most + std::log(sum);
  }

  // row_[q] becomes the distance between the paths that end with the link and the first q slots.
  void Extend(const Link& link) {
    // A little dearer than filling an empty slot, so that an extra word gets a vote where it can.
    constexpr double kInsertion = 1 + 1e-5;
    const double insertion = link.word == kEpsilon ? 0 : kInsertion;
    const std::vector<double>& before = distances_[link.from];
    row_[0] = before[0] + insertion;
    moves_[0] = Move::kInsert;
    for (size_t q = 1; q < row_.size(); ++q) {
      const double fill = before[q - 1] + (link.word != slots_[q - 1]), insert = before[q] + insertion,
                   skip = row_[q - 1] + (slots_[q - 1] != kEpsilon);
      row_[q] = std::min({fill, insert, skip});
      moves_[q] = row_[q] == fill ? Move::kFill : row_[q] == insert ? Move::kInsert : Move::kSkip;
    }
  }

  void Forward() {
    distances_.assign(times_.size(), std::vector<double>(row_.size()));
    for (size_t q = 1; q < row_.size(); ++q)
      distances_[0][q] = distances_[0][q - 1] + (slots_[q - 1] != kEpsilon);
    for (size_t s = 1; s < times_.size(); ++s) {
      for (const Link& link : entering_[s]) {
        Extend(link);
        for (size_t q = 0; q < row_.size(); ++q) distances_[s][q] += link.share * row_[q];
      }
    }
  }

  std::vector<Votes> Backward() {
    std::vector<Votes> votes(slots_.size());
    // The probability that the alignment passes through a state with q slots used.
    std::vector<std::vector<double>> passes(times_.size(), std::vector<double>(row_.size()));
    passes.back().back() = 1;
    for (size_t s = times_.size() - 1; s > 0; --s) {
      for (const Link& link : entering_[s]) {
        Extend(link);
        double skipped = 0;
        for (size_t q = row_.size(); q-- > 0;) {
          const double weight = std::exchange(skipped, 0) + link.share * passes[s][q];
          if (weight == 0) continue;
          if (moves_[q] == Move::kInsert) {
            passes[link.from][q] += weight;
          } else if (moves_[q] == Move::kFill) {
            passes[link.from][q - 1] += weight;
            votes[q - 1][link.word].Add(weight, times_[link.from], times_[s]);
          } else {
            skipped = weight;
            votes[q - 1][kEpsilon].Add(weight, times_[s], times_[s]);
          }
        }
      }
    }
    double skipped = 0;
    for (size_t q = slots_.size(); q > 0; --q) {
      skipped += passes[0][q];
      if (skipped > 0) votes[q - 1][kEpsilon].Add(skipped, 0, 0);
    }
    return votes;
  }

  std::vector<int> times_;
  std::vector<std::vector<Link>> entering_;
  std::vector<int> slots_;
  std::vector<std::vector<double>> distances_;  // By state and number of slots.
  std::vector<double> row_;
  std::vector<Move> moves_;
};

std::vector<int> SlotsOf(const std::vector<int>& words) {
  std::vector<int> slots = {kEpsilon};
  for (const int word : words) {
    if (word != kEpsilon) slots.insert(slots.end(), {word, kEpsilon});
  }
  return slots;
}

// The times are averages over different paths, so a word can begin before the last has ended. The two then
// share the time that they span, in proportion to their lengths.
void Append(std::vector<TimedWord>& words, TimedWord word) {
  if (!words.empty() && words.back().end > word.begin) {
    TimedWord& last = words.back();
    const float earliest = words.size() > 1 ? words[words.size() - 2].end : 0;
    const float length = last.end - last.begin, both = length + word.end - word.begin;
    last.begin = std::max(earliest, std::min(last.begin, word.begin));
    word.end = std::max(last.end, word.end);
    word.begin = last.end = last.begin + (length > 0 ? (word.end - last.begin) * length / both : 0);
  }
  words.push_back(word);
}

}  // namespace

void WordTimes::Write(Writer& out) const {
  if (out.binary()) out.Int(static_cast<int>(words.size()));
  for (const TimedWord& word : words) {
    if (&word != words.data() && !out.binary()) out.Token(";");
    out.Float(word.begin).Float(word.end);
  }
  out.Newline();
}

BayesRiskResult MinimizeBayesRisk(CompactLattice lattice, const BayesRiskOptions& options,
                                  const std::vector<int>* first_guess) {
  constexpr int kMostRounds = 100;
  Connect(lattice);
  if (lattice.start == kNoState) Fail("the lattice has no path");
  SortLattice(lattice);
  SlotAligner aligner(lattice);
  std::vector<int> slots = SlotsOf(first_guess ? *first_guess : ContentsOf(BestPath(lattice)).words);
  std::vector<Votes> votes;
  BayesRiskResult result;
  for (int round = 1;; ++round) {
    result.expected_errors = aligner.Align(slots, votes);
    if (!options.improve || round == kMostRounds) break;
    std::vector<int> winners = slots;
    for (size_t q = 0; q < slots.size(); ++q) {
      double most = votes[q][slots[q]].posterior;
      for (const auto& [word, vote] : votes[q]) {
        if (vote.posterior <= most) continue;
        most = vote.posterior;
        winners[q] = word;
      }
    }
    if (winners == slots) break;
    slots = SlotsOf(winners);
  }

  for (size_t q = 0; q < slots.size(); ++q) {
    Vote all;
    auto& bin = result.sausage.emplace_back();
    for (const auto& [word, vote] : votes[q]) {
      all = {all.posterior + vote.posterior, all.begin + vote.begin, all.end + vote.end};
      if (vote.posterior > 0) bin.emplace_back(word, vote.posterior);
    }
    std::ranges::stable_sort(bin, std::greater(), &std::pair<int, float>::second);
    TimedWord& slot = result.slots.emplace_back(
        TimedWord{slots[q], static_cast<float>(all.begin), static_cast<float>(all.end)});
    if (q > 0 && result.slots[q - 1].end > slot.begin)
      result.slots[q - 1].end = slot.begin = (result.slots[q - 1].end + slot.begin) / 2;
    if (slots[q] == kEpsilon && !options.with_silence) continue;
    const Vote own = votes[q][slots[q]];
    // A word of the guess that no path has takes the time of its slot.
    const Vote& timing = own.posterior == 0 ? all : own;
    Append(result.words,
           {slots[q], static_cast<float>(timing.begin / timing.posterior),
            static_cast<float>(timing.end / timing.posterior), static_cast<float>(own.posterior)});
  }
  return result;
}

}  // namespace jebena

#include "chain/phone_lm.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "chain/state_numbering.h"

namespace jebena {
namespace {

std::vector<int> WithoutOldest(const std::vector<int>& history) {
  return {history.begin() + 1, history.end()};
}

}  // namespace

void PhoneLmOptions::Register(Options& options) {
  options.Add("ngram-order", &ngram_order, "The highest order");
  options.Add("no-prune-ngram-order", &no_prune_ngram_order, "This order and those below are never pruned");
  options.Add("num-extra-lm-states", &num_extra_lm_states,
              "States to keep beyond those of the unpruned order");
}

PhoneLmEstimator::PhoneLmEstimator(const PhoneLmOptions& options) : options_(options) {
  if (options.ngram_order < 2) Fail("--ngram-order must be at least 2");
  if (options.no_prune_ngram_order < 1 || options.no_prune_ngram_order > options.ngram_order) {
    Fail("--no-prune-ngram-order must be from 1 to --ngram-order");
  }
  if (options.num_extra_lm_states < 0) Fail("--num-extra-lm-states must not be negative");
}

PhoneLmEstimator::History PhoneLmEstimator::Extended(History history, int phone) const {
  history.push_back(phone);
  return history.size() < options_.ngram_order ? history : WithoutOldest(history);
}

void PhoneLmEstimator::AddSentence(std::span<const int> phones) {
  History history = {0};
  for (const int phone : phones) {
    if (phone <= 0) Fail("{} is not a phone", phone);
    states_[history].Add(phone, 1);
    history = Extended(std::move(history), phone);
  }
  states_[history].Add(0, 1);
}

// A state must stay while a longer one may still fall back on it, or is reached only through it.
std::vector<PhoneLmEstimator::History> PhoneLmEstimator::RemovableHistories() const {
  std::set<History> needed;
  for (const auto& [history, counts] : states_) {
    for (auto begin = history.begin(); history.end() - begin > options_.no_prune_ngram_order; ++begin) {
      needed.emplace(begin + 1, history.end());
      needed.emplace(begin, history.end() - 1);
    }
  }
  std::vector<History> removable;
  for (const auto& [history, counts] : states_) {
    if (history.size() >= options_.no_prune_ngram_order && !needed.contains(history))
      removable.push_back(history);
  }
  return removable;
}

double PhoneLmEstimator::RemovalLoss(const History& history) const {
  const Counts& own = states_.at(history);
  const auto shorter = states_.find(WithoutOldest(history));
  // To be the first there is free. The rarest goes first, and frequent histories keep states of their own.
  if (shorter == states_.end()) return 1e-15 * own.total;
  // A state's log-likelihood is the sum of c log c over its counts, less the same of their total.
  const auto growth = [](double a, double b) {
    return (a + b) * std::log(a + b) - a * std::log(a) - b * std::log(b);
  };
  double loss = growth(own.total, shorter->second.total);
  for (const auto& [phone, count] : own.by_phone) {
    const auto other = shorter->second.by_phone.find(phone);
    if (other != shorter->second.by_phone.end()) loss -= growth(count, other->second);
  }
  return loss;
}

// Greedy. Removals change the losses of others, so a loss is computed again when its turn comes. A round goes
// only half way, to let the histories that it has set free compete.
void PhoneLmEstimator::PruneTo(size_t target) {
  while (states_.size() > target) {
    std::set<std::pair<double, History>> queue;
    for (const History& history : RemovableHistories()) queue.emplace(RemovalLoss(history), history);
    if (queue.empty()) return;
    const size_t round_target = (states_.size() + target) / 2;
    while (!queue.empty() && states_.size() > round_target) {
      const History history = std::move(queue.extract(queue.begin()).value().second);
      if (const double loss = RemovalLoss(history); !queue.empty() && loss > queue.begin()->first) {
        queue.emplace(loss, history);
      } else {
        Counts& shorter = states_[WithoutOldest(history)];
        for (const auto& [phone, count] : states_.at(history).by_phone) shorter.Add(phone, count);
        states_.erase(history);
      }
    }
  }
}

Fst PhoneLmEstimator::Estimate() {
  if (states_.empty()) Fail("there are no phone sequences");
  const size_t kept_length = options_.no_prune_ngram_order - 1;
  std::set<History> unpruned;
  for (const auto& [history, counts] : states_) {
    if (history.size() >= kept_length) unpruned.emplace(history.end() - kept_length, history.end());
  }
  PruneTo(unpruned.size() + options_.num_extra_lm_states);

  StateNumbering<History> numbering;
  const auto state_of = [&](History history) {
    while (!states_.contains(history)) {
      JEBENA_CHECK(!history.empty());
      history = WithoutOldest(history);
    }
    return numbering.Number(history);
  };
  Fst fst;
  fst.start = state_of({0});
  while (fst.num_states() < numbering.size()) {
    const int s = fst.AddState();
    const Counts& counts = states_.at(numbering[s]);
    for (const auto& [phone, count] : counts.by_phone) {
      const float cost = std::log(counts.total / count);
      if (phone == 0) {
        fst.states[s].final_cost = cost;
      } else {
        fst.AddArc(s, {phone, phone, cost, state_of(Extended(numbering[s], phone))});
      }
    }
  }
  return fst;
}

double PhoneLmEstimator::Perplexity() const {
  double log_likelihood = 0, total = 0;
  for (const auto& [history, counts] : states_) {
    for (const auto& [phone, count] : counts.by_phone)
      log_likelihood += count * std::log(count / counts.total);
    total += counts.total;
  }
  return std::exp(-log_likelihood / total);
}

}  // namespace jebena

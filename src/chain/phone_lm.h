// The phone language model of the denominator.
//
// It is not smoothed, which keeps the graph small: a history either has a state, with the relative
// frequencies of what followed it, or has given all its counts to the history that is one phone shorter.
// The histories that give theirs away are those for which it costs the least likelihood.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/options.h"
#include "wfst/fst.h"

namespace jebena {

struct PhoneLmOptions {
  void Register(Options& options);

  int ngram_order = 4;
  int no_prune_ngram_order = 3;
  int num_extra_lm_states = 1000;
};

class PhoneLmEstimator {
 public:
  explicit PhoneLmEstimator(const PhoneLmOptions& options);

  void AddSentence(std::span<const int> phones);
  // An acceptor of phones without epsilons.
  Fst Estimate();

  // Of the sentences, per phone or sentence end; after Estimate, under the pruned model.
  double Perplexity() const;

 private:
  // Oldest first. 0 is the start of the sentence in a history, and its end in Counts.
  using History = std::vector<int>;
  struct Counts {
    void Add(int phone, double count) {
      by_phone[phone] += count;
      total += count;
    }

    std::map<int, double> by_phone;
    double total = 0;
  };

  History Extended(History history, int phone) const;
  std::vector<History> RemovableHistories() const;
  double RemovalLoss(const History& history) const;
  void PruneTo(size_t target);

  PhoneLmOptions options_;
  std::map<History, Counts> states_;
};

}  // namespace jebena

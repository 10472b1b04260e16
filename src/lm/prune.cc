#include "lm/prune.h"

#include <algorithm>
#include <cmath>

namespace jebena {
namespace {

double ProbOfLog10(double log10) { return std::pow(10, log10); }

// p(w|h') for the n-gram hw.
double LowerOrderProb(const NgramModel& model, const std::vector<int>& suffixes, int index) {
  double backoffs = 0;
  for (int history = model[index].history; history != NgramModel::kRoot; backoffs += model[history].backoff) {
    history = suffixes[history];
    if (const int found = model.Find(history, model[index].word); found != NgramModel::kAbsent)
      return ProbOfLog10(backoffs + model[found].log_prob);
  }
  return 0;
}

// n and d. The rounded numbers of a file can leave either at zero or below.
struct Unlisted {
  static constexpr double kLeast = 1e-9;

  double own = 1, lower = 1;

  void List(double prob, double lower_prob) {
    own = std::max(own - prob, kLeast);
    lower = std::max(lower - lower_prob, kLeast);
  }
};

// p(h). No model predicts the start of a sentence, but it comes as often as the end.
double HistoryProb(const NgramModel& model, int history, int start_word, double end_log_prob) {
  double log_prob = 0;
  for (; history != NgramModel::kRoot; history = model[history].history)
    log_prob += model[history].word == start_word ? end_log_prob : model[history].log_prob;
  return ProbOfLog10(log_prob);
}

std::vector<char> ChooseNgrams(const NgramModel& model, double threshold) {
  const std::vector<int> suffixes = model.Suffixes();
  std::vector<Unlisted> unlisted(model.size());
  for (int index = 1; index < model.size(); ++index)
    unlisted[model[index].history].List(ProbOfLog10(model[index].log_prob),
                                        LowerOrderProb(model, suffixes, index));

  const int start_word = model.words.Find(kSentenceStart).value_or(-1);
  const double end_log_prob = model.LogProb({}, model.words.Find(kSentenceEnd).value_or(-1));
  const auto matters = [&](int index) {
    const int history = model[index].history;
    const double p = ProbOfLog10(model[index].log_prob), lower = LowerOrderProb(model, suffixes, index);
    const double n = unlisted[history].own, d = unlisted[history].lower, new_weight = (n + p) / (d + lower);
    const double distance = HistoryProb(model, history, start_word, end_log_prob) *
                            (p * std::log(p / (new_weight * lower)) + n * std::log(n / d / new_weight));
    return !(std::max(std::expm1(distance), 0.0) < threshold);
  };
  std::vector<char> keep(model.size());
  for (int index = model.size() - 1; index > 0; --index) {
    if (keep[index] || model[index].order == 1 || matters(index))
      keep[index] = keep[model[index].history] = true;
  }
  return keep;
}

}  // namespace

// Short histories first, as the longer back off through them.
void ComputeBackoffs(NgramModel& model) {
  const std::vector<int> suffixes = model.Suffixes();
  std::vector<Unlisted> unlisted(model.size());
  for (int order = 2; order <= model.order(); ++order) {
    for (int index = 1; index < model.size(); ++index) {
      if (model[index].order != order) continue;
      Unlisted& rest = unlisted[model[index].history];
      rest.List(ProbOfLog10(model[index].log_prob), LowerOrderProb(model, suffixes, index));
      model[model[index].history].backoff = static_cast<float>(std::log10(rest.own / rest.lower));
    }
  }
}

NgramModel PruneByEntropy(const NgramModel& model, double threshold) {
  const std::vector<char> keep = ChooseNgrams(model, threshold);
  NgramModel pruned;
  pruned.words = model.words;
  std::vector<int> new_index(model.size(), NgramModel::kRoot);
  for (int index = 1; index < model.size(); ++index) {
    if (!keep[index]) continue;
    new_index[index] = pruned.Add(new_index[model[index].history], model[index].word);
    pruned[new_index[index]].log_prob = model[index].log_prob;
  }
  ComputeBackoffs(pruned);
  return pruned;
}

}  // namespace jebena

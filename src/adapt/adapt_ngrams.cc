#include <algorithm>
#include <cmath>

#include "adapt/wishes.h"
#include "base/text.h"
#include "lm/characters.h"
#include "lm/interpolate.h"
#include "lm/kneser_ney.h"

namespace jebena {
namespace {

NgramModel Mixed(NgramModel model, const std::vector<Sentence>& sentences, double share) {
  if (sentences.empty()) return model;
  KneserNeyEstimator estimator(std::max(model.order(), 3));
  for (const Sentence& sentence : sentences) estimator.AddSentence(sentence);
  return Interpolate(std::move(estimator).Estimate(), model, share);
}

int Raise(NgramModel& model, int history, const std::string& word, double log_prob) {
  const int number = model.words.Add(word);
  const bool is_new = model.Find(history, number) == NgramModel::kAbsent;
  const int ngram = model.Add(history, number);
  model[ngram].log_prob =
      static_cast<float>(is_new ? log_prob : std::max<double>(model[ngram].log_prob, log_prob));
  return ngram;
}

}  // namespace

// A name becomes as likely as a fairly common word, or in a small vocabulary as the average one; but a long
// list shares a bounded amount. The model is not normalised again, so no other word's cost changes.
NgramModel Adapted(NgramModel model, const Wishes& wishes, const AdaptOptions& options) {
  constexpr double kFairlyCommon = 3e-4, kMostForAll = 0.05, kGoesOn = 0.5;
  model = Mixed(std::move(model), wishes.text, options.text_weight);
  const double usual = std::max(kFairlyCommon, 1.0 / static_cast<double>(model.words.Numbers().size()));
  const double each = std::min(
      options.boost *
          std::min(usual, kMostForAll / static_cast<double>(std::max<size_t>(wishes.names.size(), 1))),
      kGoesOn);
  for (const Sentence& name : wishes.names) {
    for (size_t i = 0; i < name.size(); ++i) {
      const int unigram = Raise(model, NgramModel::kRoot, name[i], std::log10(each));
      // A common first word, as in "the Hague", must not always lead to the rest.
      const double goes_on = std::min(kGoesOn, each / std::pow(10, model[unigram].log_prob));
      if (i + 1 < name.size()) Raise(model, unigram, name[i + 1], std::log10(goes_on));
    }
  }
  return model;
}

NgramModel AdaptedCharacters(NgramModel model, const Wishes& wishes, const AdaptOptions& options) {
  constexpr double kShareOfNames = 0.05;
  const auto spelled = [](const std::vector<Sentence>& sentences, bool within_text) {
    std::vector<Sentence> letters;
    for (const Sentence& words : sentences) {
      if (letters.empty() || !within_text) {
        letters.emplace_back();
      } else {
        letters.back().emplace_back("<space>");
      }
      std::ranges::move(CharactersAsWords(Join(words, " ")), std::back_inserter(letters.back()));
    }
    return letters;
  };
  // Twice over, so that each name both follows a space and comes before one.
  std::vector<Sentence> names = wishes.names;
  std::ranges::copy(wishes.names, std::back_inserter(names));
  model = Mixed(std::move(model), spelled(wishes.text, false), options.text_weight);
  return Mixed(std::move(model), spelled(names, true), std::min(options.boost * kShareOfNames, 0.5));
}

}  // namespace jebena

// Asking an n-gram model for probabilities, whatever kind of file it came from. All are in log10.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lm/arpa.h"

namespace jebena {

// Safe to share between threads.
class NgramScorer {
 public:
  // Character models reach 20.
  static constexpr int kMaxOrder = 24;
  // The number of <unk>, and of every word that the model lacks.
  static constexpr int kUnknown = 0;

  // As much of the history as can still matter, in the scorer's own terms. The default is no history at all.
  struct State {
    int size = 0;
    std::array<int, kMaxOrder - 1> numbers = {};  // Zero beyond the size.

    bool operator==(const State&) const = default;
  };

  virtual ~NgramScorer() = default;

  virtual int order() const = 0;
  virtual int Find(const std::string& word) const = 0;
  // With the markers, such as <s>. Empty if the file stores only hashes of its words.
  virtual std::vector<std::string> Words() const = 0;
  // Returns the word's probability, and moves the state past it.
  virtual float Score(State& state, int word) const = 0;

  State Start() const;
  // The probability that the sentence ends here.
  float Finish(State state) const { return Score(state, Find(kSentenceEnd)); }
};

// As in KenLM, unknown words get -100 from a model that has no <unk> or <UNK>.
std::unique_ptr<NgramScorer> MakeScorer(NgramModel model);

// What DeepSpeech's .scorer holds besides its n-grams.
struct ScorerPackage {
  double alpha = 0, beta = 0;
  // The words, in the labels of an alphabet that the file does not have. Each ends with the space's.
  std::vector<std::vector<int>> spellings;
};

struct LanguageModel {
  std::unique_ptr<NgramScorer> ngrams;
  std::optional<ScorerPackage> package;
};

// Tells the kind by the content: ARPA, under any extended file name; a KenLM binary; or a .scorer.
LanguageModel OpenLanguageModel(const std::string& name);

}  // namespace jebena

#include "lm/ngram_scorer.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "lm/deepspeech_scorer.h"
#include "lm/kenlm.h"

namespace jebena {
namespace {

// A state is the index of one n-gram. Word numbers are one above the model's, to leave room for kUnknown.
class ArpaScorer : public NgramScorer {
 public:
  explicit ArpaScorer(NgramModel model)
      : model_(std::move(model)),
        suffixes_(model_.Suffixes()),
        matters_(model_.size()),
        unknown_(model_.words.Find("<unk>").value_or(model_.words.Find("<UNK>").value_or(-1))) {
    for (int index = 1; index < model_.size(); ++index) {
      matters_[model_[index].history] = true;
      if (model_[index].backoff != 0) matters_[index] = true;
    }
  }

  int order() const override { return model_.order(); }

  int Find(const std::string& word) const override {
    const int number = model_.words.Find(word).value_or(unknown_);
    return number == unknown_ ? kUnknown : number + 1;
  }

  std::vector<std::string> Words() const override {
    std::vector<std::string> words;
    for (const int number : model_.words.Numbers()) words.push_back(model_.words.Symbol(number));
    return words;
  }

  float Score(State& state, int word) const override {
    const int number = word == kUnknown ? unknown_ : word - 1;
    float backoffs = 0;
    int history = state.numbers[0], found = model_.Find(history, number);
    while (found == NgramModel::kAbsent && history != NgramModel::kRoot) {
      backoffs += model_[history].backoff;
      history = suffixes_[history];
      found = model_.Find(history, number);
    }
    state = {};
    if (found == NgramModel::kAbsent) return backoffs + kMissingLogProb;
    int next = found;
    while (next != NgramModel::kRoot && !matters_[next]) next = suffixes_[next];
    if (next != NgramModel::kRoot) state = {1, {next}};
    return backoffs + model_[found].log_prob;
  }

 private:
  static constexpr float kMissingLogProb = -100;

  NgramModel model_;
  std::vector<int> suffixes_;
  std::vector<bool> matters_;  // Whether the n-gram, as a history, differs from its suffix.
  int unknown_;
};

bool IsKenlmFile(const std::string& name) {
  std::error_code error;
  return std::filesystem::is_regular_file(name, error) &&
         Input(name).buffer().Peek(kKenlmSignature.size()) == kKenlmSignature;
}

}  // namespace

NgramScorer::State NgramScorer::Start() const {
  State state;
  if (const int start = Find(kSentenceStart); start != kUnknown) Score(state, start);
  return state;
}

std::unique_ptr<NgramScorer> MakeScorer(NgramModel model) {
  return std::make_unique<ArpaScorer>(std::move(model));
}

LanguageModel OpenLanguageModel(const std::string& name) {
  if (!IsKenlmFile(name)) return {MakeScorer(NgramModel::FromArpa(name)), std::nullopt};
  return InContext(name, [&] {
    auto model = std::make_unique<KenlmScorer>(name);
    std::optional<ScorerPackage> package;
    if (model->rest().left() > 0) package = ReadScorerPackage(model->rest(), model->num_words());
    return LanguageModel{std::move(model), std::move(package)};
  });
}

}  // namespace jebena

#include "lm/grammar.h"

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/log.h"
#include "lm/unknown_words.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

constexpr int kNoLabel = -1;

float CostOfLog10(float log10) { return 0 - log10 * std::numbers::ln10_v<float>; }

class GrammarBuilder {
 public:
  GrammarBuilder(const NgramModel& model, const SymbolTable& symbols, const GrammarOptions& options)
      : model_(model),
        suffixes_(model.Suffixes()),
        start_(Boundary(options.bos_symbol)),
        end_(Boundary(options.eos_symbol)),
        backoff_label_(options.disambig_symbol.empty() ? kEpsilon : symbols.Number(options.disambig_symbol)) {
    FindLabels(symbols, options);
  }

  Fst Run() {
    const std::vector<char> usable = FindUsableNgrams();
    // Only a history that some n-gram extends needs a state.
    states_.assign(model_.size(), kNoState);
    states_[NgramModel::kRoot] = fst_.AddState();
    for (int index = 1; index < model_.size(); ++index) {
      if (int& state = states_[model_[index].history]; usable[index] && state == kNoState)
        state = fst_.AddState();
    }
    const int first = model_.Find(NgramModel::kRoot, start_);
    if (states_[first] == kNoState && model_[first].backoff != 0) states_[first] = fst_.AddState();
    fst_.start = ArcTo(first, kEpsilon, kEpsilon, 0).next;
    if (shows_boundaries()) AddBoundaryStates();

    for (int index = 1; index < model_.size(); ++index) {
      if (!usable[index]) continue;
      if (index != first) AddNgram(index);
      if (states_[index] == kNoState) continue;
      fst_.AddArc(states_[index], ArcTo(suffixes_[index], backoff_label_, kEpsilon, model_[index].backoff));
    }
    Connect(fst_);
    return std::move(fst_);
  }

 private:
  bool shows_boundaries() const { return backoff_label_ == kEpsilon; }

  int Boundary(const std::string& symbol) const {
    const int word = model_.words.Find(symbol).value_or(-1);
    if (model_.Find(NgramModel::kRoot, word) == NgramModel::kAbsent) {
      Fail(
          "the language model has no unigram {}; add it, or name its symbol with --bos-symbol or "
          "--eos-symbol",
          symbol);
    }
    return word;
  }

  void FindLabels(const SymbolTable& symbols, const GrammarOptions& options) {
    UnknownWordTally tally(symbols);
    for (const int word : model_.words.Numbers()) {
      const std::string& symbol = model_.words.Symbol(word);
      if (word == start_ || word == end_) {
        labels_.push_back(shows_boundaries() ? symbols.Number(symbol) : kEpsilon);
        continue;
      }
      labels_.push_back(tally.Find(symbol, std::pow(10, model_.LogProb({}, word))).value_or(kNoLabel));
      if (labels_.back() == kEpsilon || labels_.back() == backoff_label_) {
        Fail("{} has a meaning of its own and cannot be a word of the language model", symbol);
      }
    }
    InContext("the language model, by unigram probability", [&] { tally.Check(options.max_oov_rate); });
    if (tally.num_unknown() > 0) {
      Warn("Left out {} words of the language model that are not in the symbol table, such as {}",
           tally.num_unknown(), tally.Examples());
    }
  }

  // Some tools also list n-grams that run across the ends of sentences.
  std::vector<char> FindUsableNgrams() const {
    std::vector<char> usable(model_.size(), true);
    for (int index = 1; index < model_.size(); ++index) {
      const NgramModel::Ngram& ngram = model_[index];
      usable[index] = usable[ngram.history] && labels_[ngram.word] != kNoLabel &&
                      model_[ngram.history].word != end_ && (ngram.word != start_ || ngram.order == 1);
    }
    return usable;
  }

  void AddBoundaryStates() {
    const int before = fst_.AddState();
    fst_.AddArc(before, {labels_[start_], labels_[start_], 0, fst_.start});
    fst_.start = before;
    after_end_ = fst_.AddState();
    fst_.states[after_end_].final_cost = 0;
  }

  // A history without a state can only back off, which this arc does at once.
  Arc ArcTo(int history, int input, int output, float log10) const {
    for (; states_[history] == kNoState; history = suffixes_[history]) log10 += model_[history].backoff;
    return {input, output, CostOfLog10(log10), states_[history]};
  }

  void AddNgram(int index) {
    const NgramModel::Ngram& ngram = model_[index];
    const int from = states_[ngram.history], label = labels_[ngram.word];
    if (ngram.word != end_) {
      fst_.AddArc(from, ArcTo(index, label, label, ngram.log_prob));
    } else if (shows_boundaries()) {
      fst_.AddArc(from, {label, label, CostOfLog10(ngram.log_prob), after_end_});
    } else {
      fst_.states[from].final_cost = CostOfLog10(ngram.log_prob);
    }
  }

  const NgramModel& model_;
  std::vector<int> suffixes_;
  int start_, end_, backoff_label_;
  std::vector<int> labels_;  // By word of the model.

  Fst fst_;
  std::vector<int> states_;  // By n-gram.
  int after_end_ = kNoState;
};

}  // namespace

void GrammarOptions::Register(Options& options) {
  options.Add("bos-symbol", &bos_symbol, "The word that begins a sentence");
  options.Add("eos-symbol", &eos_symbol, "The word that ends a sentence");
  options.Add("disambig-symbol", &disambig_symbol,
              "The input of back-off arcs, usually #0; with it, the two words above become epsilon");
  options.Add(
      "max-oov-rate", &max_oov_rate,
      "Refuse if words outside the symbol table have more than this share of the unigram probability");
}

SymbolTable GrammarSymbols(const NgramModel& model, const GrammarOptions& options) {
  SymbolTable symbols;
  symbols.Add("<eps>");
  if (!options.disambig_symbol.empty()) symbols.Add(options.disambig_symbol);
  symbols.Add(options.bos_symbol);
  symbols.Add(options.eos_symbol);
  for (const int word : model.words.Numbers()) symbols.Add(model.words.Symbol(word));
  return symbols;
}

// Breadth first, a state is first reached by the very n-gram that is its history: any other that leads there
// ends in that one, and so is longer.
NgramModel ModelOfGrammar(const Fst& grammar, const SymbolTable& symbols, int backoff_label) {
  const auto backoffs = [&](const Fst::State& state) {
    return std::ranges::count(state.arcs, backoff_label, &Arc::input);
  };
  const auto log10_of = [](float cost) { return 0 - cost / std::numbers::ln10_v<float>; };
  if (std::ranges::count(grammar.states, 0, backoffs) != 1 ||
      std::ranges::count(grammar.states, 1, backoffs) + 1 != grammar.num_states())
    Fail("the grammar is not an n-gram model");
  NgramModel model;
  std::vector<int> history_of(grammar.num_states(), NgramModel::kAbsent), queue;
  const auto reach = [&](int state, int history) {
    if (history_of[state] != NgramModel::kAbsent) return;
    history_of[state] = history;
    queue.push_back(state);
  };
  const auto add = [&](int history, const std::string& word, float log_prob) {
    const int ngram = model.Add(history, model.words.Add(word));
    model[ngram].log_prob = log_prob;
    return ngram;
  };
  reach(static_cast<int>(std::ranges::find(grammar.states, 0, backoffs) - grammar.states.begin()),
        NgramModel::kRoot);
  reach(grammar.start, add(NgramModel::kRoot, kSentenceStart, kArpaLogZero));
  for (size_t done = 0; done < queue.size(); ++done) {  // NOLINT(modernize-loop-convert): it grows.
    const Fst::State& state = grammar.states[queue[done]];
    const int history = history_of[queue[done]];
    if (state.is_final()) add(history, kSentenceEnd, log10_of(state.final_cost));
    for (const Arc& arc : state.arcs) {
      if (arc.input == backoff_label) {
        model[history].backoff = log10_of(arc.cost);
      } else {
        reach(arc.next, add(history, symbols.Symbol(arc.input), log10_of(arc.cost)));
      }
    }
  }
  return model;
}

Fst MakeGrammar(const NgramModel& model, const SymbolTable& symbols, const GrammarOptions& options) {
  return GrammarBuilder(model, symbols, options).Run();
}

}  // namespace jebena

#include "graph/lexicon_fst.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "wfst/algorithms.h"

namespace jebena {
namespace {

// A state at one end of a chain, and the cost of using it.
struct Port {
  int state;
  float cost;
};

// The entry's phones, from any of `sources` to any of `targets`.
void AddChain(std::vector<Port> sources, const LexiconEntry& entry, const std::vector<Port>& targets,
              Fst& fst) {
  int word = entry.word;
  for (Port& source : sources) source.cost += entry.cost;
  for (size_t i = 0; i < entry.phones.size(); ++i) {
    std::vector<Port> next = i + 1 < entry.phones.size() ? std::vector<Port>{{fst.AddState(), 0}} : targets;
    for (const Port& from : sources) {
      for (const Port& to : next)
        fst.AddArc(from.state, {entry.phones[i], word, from.cost + to.cost, to.state});
    }
    sources = std::move(next);
    word = kEpsilon;
  }
}

std::vector<Port> WordEndings(int no_silence, int before_silence, double probability) {
  return {{no_silence, static_cast<float>(-std::log1p(-probability))},
          {before_silence, static_cast<float>(-std::log(probability))}};
}

}  // namespace

std::vector<int> DisambiguationNumbers(const std::vector<LexiconEntry>& lexicon) {
  // In this order, an entry's twins and extensions come right after it.
  std::vector<int> order(lexicon.size()), numbers(lexicon.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) { return lexicon[a].phones < lexicon[b].phones; });
  for (size_t place = 0; place < order.size(); ++place) {
    const std::vector<int>& phones = lexicon[order[place]].phones;
    if (place > 0 && lexicon[order[place - 1]].phones == phones) {
      numbers[order[place]] = numbers[order[place - 1]] + 1;
    } else if (place + 1 < order.size()) {
      numbers[order[place]] =
          std::ranges::mismatch(phones, lexicon[order[place + 1]].phones).in1 == phones.end();
    }
  }
  return numbers;
}

Fst MakeLexiconFst(const std::vector<LexiconEntry>& lexicon, const OptionalSilence& silence) {
  Fst fst;
  fst.start = fst.AddState();
  int between_words = fst.start;
  std::vector<Port> endings = {{between_words, 0}};
  if (silence.probability > 0) {
    between_words = fst.AddState();
    const int before_silence = fst.AddState();
    endings = WordEndings(between_words, before_silence, silence.probability);
    AddChain({{fst.start, 0}}, {kEpsilon, {kEpsilon}, 0}, endings, fst);
    AddChain({{before_silence, 0}}, {kEpsilon, silence.phones, 0}, {{between_words, 0}}, fst);
  }
  fst.states[between_words].final_cost = 0;
  const bool has_pieces = !std::ranges::all_of(lexicon, &LexiconEntry::begins_word);
  const Port between_pieces = {has_pieces ? fst.AddState() : kNoState, 0};
  for (const LexiconEntry& entry : lexicon) {
    AddChain({entry.begins_word ? Port{between_words, 0} : between_pieces}, entry,
             entry.ends_word ? endings : std::vector{between_pieces}, fst);
  }
  SortArcs(fst, Side::kOutput);
  return fst;
}

Fst MakeLexiconFst(const std::vector<LexiconEntry>& lexicon, const std::vector<int>& silence_phones,
                   const SilenceHabits& sentence) {
  Fst fst;
  fst.start = fst.AddState();
  const int after_speech = fst.AddState(), after_silence = fst.AddState(), before_silence = fst.AddState();
  const auto beginnings = [&](const SilenceHabits& habits) -> std::vector<Port> {
    return {{after_speech, static_cast<float>(0 - std::log(habits.factor_if_speech_before))},
            {after_silence, static_cast<float>(0 - std::log(habits.factor_if_silence_before))}};
  };
  const auto endings = [&](const SilenceHabits& habits) {
    return WordEndings(after_speech, before_silence, habits.probability_after);
  };
  AddChain({{fst.start, 0}}, {kEpsilon, {kEpsilon}, 0}, endings(sentence), fst);
  AddChain({{before_silence, 0}}, {kEpsilon, silence_phones, 0}, {{after_silence, 0}}, fst);
  for (const Port& end : beginnings(sentence)) fst.states[end.state].final_cost = end.cost;
  for (const LexiconEntry& entry : lexicon)
    AddChain(beginnings(entry.silence), entry, endings(entry.silence), fst);
  SortArcs(fst, Side::kOutput);
  return fst;
}

void PassBetweenWords(Fst& lexicon, int phone_symbol, int word_symbol) {
  for (int s = 0; s < lexicon.num_states(); ++s) {
    const auto begins_entry = [](const Arc& arc) { return arc.output != kEpsilon; };
    if (std::ranges::any_of(lexicon.states[s].arcs, begins_entry))
      lexicon.AddArc(s, {phone_symbol, word_symbol, 0, s});
  }
  SortArcs(lexicon, Side::kOutput);
}

}  // namespace jebena

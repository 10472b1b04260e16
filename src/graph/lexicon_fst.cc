#include "graph/lexicon_fst.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "wfst/algorithms.h"

namespace jebena {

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
  struct Ending {
    int state;
    float cost;
  };
  Fst fst;
  const auto add_chain = [&](int from, const LexiconEntry& entry, const std::vector<Ending>& endings) {
    int word = entry.word;
    float cost = entry.cost;
    for (size_t i = 0; i + 1 < entry.phones.size(); ++i) {
      const int next = fst.AddState();
      fst.AddArc(from, {entry.phones[i], std::exchange(word, kEpsilon), std::exchange(cost, 0), next});
      from = next;
    }
    for (const Ending& ending : endings)
      fst.AddArc(from, {entry.phones.back(), word, cost + ending.cost, ending.state});
  };

  fst.start = fst.AddState();
  int between_words = fst.start;
  std::vector<Ending> word_endings = {{between_words, 0}};
  if (silence.probability > 0) {
    between_words = fst.AddState();
    const int before_silence = fst.AddState();
    word_endings = {{between_words, static_cast<float>(-std::log1p(-silence.probability))},
                    {before_silence, static_cast<float>(-std::log(silence.probability))}};
    add_chain(fst.start, {kEpsilon, {kEpsilon}, 0}, word_endings);
    add_chain(before_silence, {kEpsilon, silence.phones, 0}, {{between_words, 0}});
  }
  fst.states[between_words].final_cost = 0;
  for (const LexiconEntry& entry : lexicon) add_chain(between_words, entry, word_endings);
  SortArcs(fst, Side::kOutput);
  return fst;
}

void PassBetweenWords(Fst& lexicon, int phone_symbol, int word_symbol) {
  for (int s = 0; s < lexicon.num_states(); ++s) {
    if (lexicon.states[s].is_final()) lexicon.AddArc(s, {phone_symbol, word_symbol, 0, s});
  }
  SortArcs(lexicon, Side::kOutput);
}

}  // namespace jebena

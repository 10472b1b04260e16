#include "bundle/letter_times.h"

#include <cmath>
#include <utility>

#include "criteria/labels.h"

namespace jebena {
namespace {

// A path takes these in order, each for a frame or more.
struct Spot {
  static constexpr int kNoWord = -1;

  int label;
  int word = kNoWord;
  bool optional = false;
};

std::vector<Spot> SpotsOf(const std::vector<std::string>& words, const Alphabet& alphabet) {
  std::vector<Spot> spots;
  const auto add = [&](Spot spot) {
    if (spot.label < 0) return;
    if (!alphabet.is_asg()) {
      const bool parts_twins = !spots.empty() && spots.back().label == spot.label;
      spots.push_back({.label = alphabet.blank(), .optional = !parts_twins});
    }
    spots.push_back(spot);
  };
  const int edge = alphabet.surround() >= 0 ? alphabet.surround() : alphabet.separator();
  add({.label = edge, .optional = true});
  for (int w = 0; w < std::ssize(words); ++w) {
    if (w > 0) add({alphabet.separator()});
    std::vector<std::string> unknown;
    for (const int label : alphabet.Pack(alphabet.Spell(words[w], &unknown))) add({label, w});
  }
  add({.label = edge, .optional = true});
  if (!alphabet.is_asg()) spots.push_back({.label = alphabet.blank(), .optional = true});
  return spots;
}

// A state for each spot.
Acceptor PathsThrough(const std::vector<Spot>& spots, ConstMatrixView transitions) {
  Acceptor paths;
  const int count = static_cast<int>(spots.size());
  for (int to = 0; to < count; ++to) {
    paths.states.push_back({spots[to].label});
    for (int from = to; from >= 0 && (from >= to - 1 || spots[from + 1].optional); --from)
      paths.arcs.push_back({from, to});
  }
  for (int s = 0; s < count && (s == 0 || spots[s - 1].optional); ++s) paths.states[s].start = 0;
  for (int s = count - 1; s >= 0 && (s == count - 1 || spots[s + 1].optional); --s) paths.states[s].final = 0;
  WeighArcs(transitions, paths);
  return paths;
}

// `before` is the label of the frame before, or -1.
float LabelProbability(std::span<const float> scores, ConstMatrixView transitions, int before, int label) {
  const auto score = [&](int i) {
    return scores[i] + (before < 0 || transitions.empty() ? 0.0 : transitions(i, before));
  };
  double sum = 0;
  for (int i = 0; i < std::ssize(scores); ++i) sum += std::exp(score(i) - score(label));
  return static_cast<float>(1 / sum);
}

}  // namespace

std::vector<RecognizedWord> PlaceWords(const std::vector<std::string>& words, const Alphabet& alphabet,
                                       ConstMatrixView scores, ConstMatrixView transitions) {
  if (words.empty()) return {};
  const std::vector<Spot> spots = SpotsOf(words, alphabet);
  const std::vector<int> path = BestStates(PathsThrough(spots, transitions), scores);
  std::vector<RecognizedWord> placed;
  for (const std::string& word : words) {
    const double share = static_cast<double>(scores.rows()) / words.size();
    placed.push_back({word, share * placed.size(), share * (placed.size() + 1)});
  }
  float of_letter = 0;
  for (int t = 0, last_word = Spot::kNoWord; t < std::ssize(path); ++t) {
    const Spot& spot = spots[path[t]];
    if (spot.word == Spot::kNoWord) continue;
    RecognizedWord& word = placed[spot.word];
    if (std::exchange(last_word, spot.word) != spot.word) word.begin = t, word.confidence = 1;
    word.end = t + 1;
    const int before = t > 0 ? spots[path[t - 1]].label : -1;
    of_letter = std::max(of_letter, LabelProbability(scores.Row(t), transitions, before, spot.label));
    if (t + 1 == std::ssize(path) || path[t + 1] != path[t])
      word.confidence = std::min(word.confidence, std::exchange(of_letter, 0));
  }
  return placed;
}

}  // namespace jebena

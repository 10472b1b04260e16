#include "decoder/word_times.h"

#include "base/error.h"
#include "decoder/nbest.h"

namespace jebena {

std::vector<TimedWord> WordsOfPath(const CompactLattice& path, bool with_silence) {
  CheckIsPath(path);
  std::vector<TimedWord> words;
  float time = 0;
  for (const CompactLattice::State& state : path.states) {
    for (const CompactLattice::Arc& arc : state.arcs) {
      const float begin = std::exchange(time, time + static_cast<float>(arc.transitions.size()));
      if (arc.label != kEpsilon || (with_silence && time > begin)) words.push_back({arc.label, begin, time});
    }
    if (!state.final_transitions.empty())
      Fail("frames follow the last arc, so the words are not aligned; run lattice-align-words first");
  }
  return words;
}

void CtmFormat::Check() const {
  constexpr int kMostDigits = 20;
  if (!(frame_shift > 0)) Fail("--frame-shift must be positive");
  if (time_digits < 0 || confidence_digits < kNoConfidence ||
      std::max(time_digits, confidence_digits) > kMostDigits)
    Fail("the number of decimals must be from 0 to {}", kMostDigits);
}

std::string CtmFormat::Lines(const std::string& utterance, const std::vector<TimedWord>& words) const {
  std::string lines;
  for (const TimedWord& word : words) {
    lines += fmt::format("{} 1 {:.{}f} {:.{}f} {}", utterance, frame_shift * word.begin, time_digits,
                         frame_shift * (word.end - word.begin), time_digits, word.word);
    if (confidence_digits != kNoConfidence)
      lines += fmt::format(" {:.{}f}", word.confidence, confidence_digits);
    lines += '\n';
  }
  return lines;
}

}  // namespace jebena

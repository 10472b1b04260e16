#include <algorithm>

#include "align/cuts.h"

namespace jebena {
namespace {

using Words = std::span<const RecognizedWord>;

Passage PassageOf(Words words) {
  Passage passage{words.front().begin, words.back().end, "", words.front().speaker};
  for (const RecognizedWord& word : words) passage.text += (passage.text.empty() ? "" : " ") + word.text;
  return passage;
}

class Cutter {
 public:
  explicit Cutter(const Transcript& alignment)
      : alignment_(alignment), cuts_{alignment.length, {}, alignment.unwritten} {
    for (const Passage& speech : alignment.unwritten) sounds_.emplace(speech.begin, speech.end);
    for (const RecognizedWord& word : alignment.words) {
      if (word.end > word.begin) sounds_.emplace(word.begin, word.end);
    }
  }

  Cuts Run() && {
    for (Words rest = alignment_.words; !rest.empty();) {
      size_t count = 1;
      while (count < rest.size() && GoTogether(rest[count - 1], rest[count])) ++count;
      const Words run = rest.first(count);
      rest = rest.subspan(count);
      // A word or two may match by chance, unless they are a whole line.
      const bool is_line =
          run.back().ends_line && (run.data() == alignment_.words.data() || run.data()[-1].ends_line);
      if (run[0].mark != RecognizedWord::kNotHeard && (count > 2 || is_line)) {
        Divide(run);
      } else {
        cuts_.left_out.push_back(PassageOf(run));
      }
    }
    return std::move(cuts_);
  }

 private:
  bool GoTogether(const RecognizedWord& a, const RecognizedWord& b) const {
    const bool is_missing = a.mark == RecognizedWord::kNotHeard;
    if (is_missing != (b.mark == RecognizedWord::kNotHeard)) return false;
    return is_missing ||
           (a.speaker == b.speaker && sounds_.lower_bound(a.end) == sounds_.lower_bound(b.begin));
  }

  // At the longest pause, of which one at the end of a line counts double; a short one only if the whole is
  // too long, and then preferably near the middle.
  void Divide(Words words) {
    constexpr double kLongest = 15, kLongPause = 1, kTowardsMiddle = 0.1;
    size_t best = 0;
    double best_worth = words.back().end - words.front().begin > kLongest ? -1 : kLongPause;
    for (size_t i = 1; i < words.size(); ++i) {
      const double from_middle = std::abs(static_cast<double>(i) / static_cast<double>(words.size()) - 0.5);
      const double worth = (words[i].begin - words[i - 1].end) * (words[i - 1].ends_line ? 2 : 1) -
                           kTowardsMiddle * from_middle;
      if (worth > best_worth) best = i, best_worth = worth;
    }
    if (best == 0) return Keep(PassageOf(words));
    Divide(words.first(best));
    Divide(words.subspan(best));
  }

  // With a margin, since a model hears a word late and ends it early.
  void Keep(Passage passage) {
    constexpr double kBefore = 0.3, kAfter = 0.5;
    const auto own = sounds_.lower_bound(passage.begin), next = sounds_.lower_bound(passage.end);
    passage.begin = std::max(passage.begin - kBefore,
                             own == sounds_.begin() ? 0 : (std::prev(own)->second + passage.begin) / 2);
    passage.end = std::min(passage.end + kAfter,
                           next == sounds_.end() ? alignment_.length : (passage.end + next->first) / 2);
    (passage.end > passage.begin ? cuts_.kept : cuts_.left_out).push_back(std::move(passage));
  }

  const Transcript& alignment_;
  std::map<double, double> sounds_;  // The ends of all words and other speech, by their beginnings.
  Cuts cuts_;
};

}  // namespace

Cuts CutWhereTheyAgree(const Transcript& alignment) { return Cutter(alignment).Run(); }

}  // namespace jebena

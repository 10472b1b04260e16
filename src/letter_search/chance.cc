#include "letter_search/chance.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "letters/alphabet.h"

namespace jebena {
namespace {

struct Clip {
  std::vector<std::string> written, heard;  // In characters.
};

// The edits beyond those that the lengths alone demand, as a share of the most that there could be.
double Distance(const std::vector<std::string>& written, const std::vector<std::string>& heard) {
  WordErrors errors;
  errors.Add(written, heard);
  const auto [shorter, longer] = std::minmax({std::ssize(written), std::ssize(heard)});
  return static_cast<double>(errors.total() - (longer - shorter)) /
         static_cast<double>(std::max<int64_t>(shorter, 1));
}

}  // namespace

bool Likeness::IsChance() const {
  constexpr double kHalfway = 0.75, kDeviations = 2;
  constexpr int kFewestUtterances = 10;
  return utterances >= kFewestUtterances && share + kDeviations * standard_error < kHalfway;
}

Likeness CompareWithOtherTranscripts(const Transcripts& references, const Transcripts& hypotheses) {
  constexpr int kRivalsOnEachSide = 5;
  std::vector<Clip> clips;
  for (const auto& [key, words] : references) {
    const std::vector<std::string>* heard = FindTranscript(hypotheses, key);
    if (!words.empty())
      clips.push_back({Characters(Join(words, " ")), Characters(heard ? Join(*heard, " ") : "")});
  }
  std::ranges::stable_sort(clips, {}, [](const Clip& clip) { return clip.written.size(); });

  std::vector<double> shares;
  for (auto clip = clips.begin(); clip != clips.end(); ++clip) {
    const double own = Distance(clip->written, clip->heard);
    double wins = 0, rivals = 0;
    for (const int step : {-1, 1}) {
      int taken = 0;
      for (int64_t at = clip - clips.begin() + step;
           at >= 0 && at < std::ssize(clips) && taken < kRivalsOnEachSide; at += step) {
        if (clips[at].written == clip->written) continue;
        const double other = Distance(clips[at].written, clip->heard);
        wins += own < other ? 1 : own == other ? 0.5 : 0;
        ++taken;
      }
      rivals += taken;
    }
    if (rivals > 0) shares.push_back(wins / rivals);
  }
  if (shares.size() < 2) return {};
  const auto count = static_cast<double>(shares.size());
  double mean = 0, variance = 0;
  for (const double share : shares) mean += share / count;
  for (const double share : shares) variance += (share - mean) * (share - mean) / (count - 1);
  return {mean, std::sqrt(variance / count), static_cast<int>(shares.size())};
}

}  // namespace jebena

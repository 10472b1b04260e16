#include <algorithm>
#include <cmath>
#include <numeric>

#include "align/cuts.h"
#include "feat/audio_stream.h"

namespace jebena {
namespace {

constexpr double kRoughness = 0.5, kLongestJoined = 25, kShortestKept = 0.2;

class PauseFinder {
 public:
  explicit PauseFinder(std::span<const float> levels) : levels_(levels) {}

  // Among places that are about as quiet, the nearest to the middle wins.
  double Quietest(double begin, double end) const {
    constexpr double kDecibelsPerSecond = 6;
    const auto cost = [&](int i) {
      return levels_[i] + kDecibelsPerSecond * std::abs(i / kLevelsPerSecond - (begin + end) / 2);
    };
    int best = IndexOf(begin);
    for (int i = best; i <= IndexOf(end); ++i) best = cost(i) < cost(best) ? i : best;
    return best / kLevelsPerSecond;
  }

  // Far below the speech around it.
  bool IsPause(double time) const {
    constexpr double kAround = 3, kLeastDepth = 15;
    std::vector<float> near(&levels_[IndexOf(time - kAround)], &levels_[IndexOf(time + kAround)] + 1);
    const auto loud = near.begin() + std::ssize(near) * 9 / 10;
    std::ranges::nth_element(near, loud);
    return levels_[IndexOf(time)] < *loud - kLeastDepth;
  }

 private:
  int IndexOf(double time) const {
    return static_cast<int>(
        std::clamp(std::round(time * kLevelsPerSecond), 0.0, static_cast<double>(levels_.size() - 1)));
  }

  std::span<const float> levels_;
};

}  // namespace

std::vector<float> LevelsOf(const std::string& audio) {
  constexpr int kRate = 8000, kBlock = kRate / static_cast<int>(kLevelsPerSecond), kHalfWidth = 5;
  AudioStream stream(audio, kRate);
  std::vector<float> signal, energies, levels;
  while (stream.Append(signal)) {
    auto block = signal.begin();
    for (; signal.end() - block >= kBlock; block += kBlock) {
      // Of differences, which have no hum or offset.
      energies.push_back(std::inner_product(block + 1, block + kBlock, block, 1.0F, std::plus(),
                                            [](float a, float b) { return (a - b) * (a - b); }));
    }
    signal.erase(signal.begin(), block);
  }
  if (energies.empty()) Fail("{} has no sound", audio);
  for (ptrdiff_t i = 0; i < std::ssize(energies); ++i) {
    const auto first = energies.begin() + std::max<ptrdiff_t>(i - kHalfWidth, 0),
               end = energies.begin() + std::min(i + kHalfWidth, std::ssize(energies));
    levels.push_back(10 * std::log10(std::accumulate(first, end, 0.0F) / static_cast<float>(end - first)));
  }
  return levels;
}

Cuts CutAtPauses(const std::vector<Passage>& subtitles, std::span<const float> levels) {
  Cuts cuts{static_cast<double>(levels.size()) / kLevelsPerSecond};
  const PauseFinder pauses(levels);
  const Passage* before = nullptr;
  for (const Passage& subtitle : subtitles) {
    if (subtitle.begin > cuts.seconds - kShortestKept) {
      cuts.left_out.push_back(subtitle);
      continue;
    }
    // With no neighbour to trespass on, too much costs less than too little.
    Passage own = subtitle;
    own.begin = pauses.Quietest(subtitle.begin - 1.5 * kRoughness, subtitle.begin - 0.5 * kRoughness);
    own.end = pauses.Quietest(subtitle.end + 0.5 * kRoughness, subtitle.end + 1.5 * kRoughness);
    if (const Passage* last = std::exchange(before, &subtitle);
        last != nullptr && own.begin < cuts.kept.back().end && subtitle.begin >= last->end - 2 * kRoughness) {
      Passage& earlier = cuts.kept.back();
      const double cut = pauses.Quietest(std::max(last->end - kRoughness, earlier.begin + kShortestKept),
                                         std::min(subtitle.begin + kRoughness, own.end - kShortestKept));
      if (!pauses.IsPause(cut) && own.speaker == earlier.speaker &&
          own.end - earlier.begin < kLongestJoined) {
        earlier.end = std::max(earlier.end, own.end);
        earlier.text += " " + own.text;
        continue;
      }
      earlier.end = own.begin = cut;
    }
    cuts.kept.push_back(std::move(own));
  }
  for (Passage& passage : std::exchange(cuts.kept, {}))
    (passage.end - passage.begin >= kShortestKept / 2 ? cuts.kept : cuts.left_out)
        .push_back(std::move(passage));
  return cuts;
}

}  // namespace jebena

#include "whisper/token_times.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace jebena {
namespace {

// Some frames draw every token's attention, so each is standardised over the tokens. A median over time then
// removes spikes, and the heads are added up.
Matrix Affinities(std::span<const Matrix> attention) {
  const int tokens = static_cast<int>(attention.size()), frames = attention[0].cols();
  Matrix sum(tokens, frames), standard(tokens, frames);
  for (int head = 0; head < attention[0].rows(); ++head) {
    for (int t = 0; t < frames; ++t) {
      double mean = 0, variance = 1e-20;
      for (const Matrix& token : attention) mean += 1.0 * token(head, t) / tokens;
      for (const Matrix& token : attention) variance += std::pow(token(head, t) - mean, 2) / tokens;
      for (int i = 0; i < tokens; ++i)
        standard(i, t) = static_cast<float>((attention[i](head, t) - mean) / std::sqrt(variance));
    }
    constexpr int kReach = 3;
    std::array<float, 2 * kReach + 1> near{};
    for (int i = 0; i < tokens; ++i) {
      for (int t = 0; t < frames; ++t) {
        for (int k = -kReach; k <= kReach; ++k)
          near[k + kReach] = standard(i, std::clamp(t + k, 0, frames - 1));
        std::ranges::nth_element(near, near.begin() + kReach);
        sum(i, t) += near[kReach];
      }
    }
  }
  return sum;
}

}  // namespace

Pauses::Pauses(std::span<const float> signal, int frame_samples) {
  std::vector<double> levels;
  for (; std::ssize(signal) >= frame_samples; signal = signal.subspan(frame_samples)) {
    double energy = frame_samples;
    for (const double sample : signal.first(frame_samples)) energy += sample * sample;
    levels.push_back(std::log(energy));
  }
  if (levels.empty()) return;
  // A third of the way from the background to the loudest frame, in decibels.
  std::vector<double> sorted = levels;
  std::ranges::sort(sorted);
  const double threshold = (2 * sorted[sorted.size() / 10] + sorted.back()) / 3;
  for (const double level : levels) is_quiet_.push_back(level < threshold);
}

std::pair<int, int> Pauses::Trim(int first, int end) const {
  // Anything shorter may be a weak consonant.
  constexpr int kShortestPause = 10;
  const auto is_quiet = [&](int t) { return t >= std::ssize(is_quiet_) || is_quiet_[t]; };
  int begin = first, stop = end;
  while (begin < end && is_quiet(begin)) ++begin;
  if (begin == end) return {first, end};
  while (is_quiet(stop - 1)) --stop;
  return {begin - first < kShortestPause ? first : begin, end - stop < kShortestPause ? end : stop};
}

// Dynamic time warping: the path from corner to corner that gathers the most affinity.
std::vector<int> TokenStarts(std::span<const Matrix> attention) {
  Matrix best = Affinities(attention);
  const auto at = [&](int i, int t) { return i < 0 || t < 0 ? (i == t ? 0 : -INFINITY) : best(i, t); };
  for (int i = 0; i < best.rows(); ++i) {
    for (int t = 0; t < best.cols(); ++t)
      best(i, t) += std::max({at(i - 1, t - 1), at(i - 1, t), at(i, t - 1)});
  }
  std::vector<int> starts(best.rows());
  for (int i = best.rows() - 1, t = best.cols() - 1; i >= 0 && t >= 0;) {
    starts[i] = t;
    const float both = at(i - 1, t - 1), token = at(i - 1, t), frame = at(i, t - 1);
    if (both >= frame || token > frame) --i;
    if (both >= token || frame >= token) --t;
  }
  return starts;
}

}  // namespace jebena

#include "chain/chunking.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr int kLongestChunk = 1 << 24;
// Choices that fit this little worse than the best are drawn too, for variety.
constexpr double kMisfitSlack = 1.9999;

int CeilDivide(int a, int b) { return (a + b - 1) / b; }

// Whole shares of `total`, each within one of its exact proportion, and right on average.
std::vector<int> Apportion(int total, const std::vector<int>& weights, Random& random) {
  const int64_t sum = std::accumulate(weights.begin(), weights.end(), int64_t{0});
  int64_t carried = random.Below(sum);
  std::vector<int> shares;
  for (const int weight : weights) {
    carried += int64_t{total} * weight;
    shares.push_back(carried / sum);
    carried %= sum;
  }
  return shares;
}

// The space before each chunk; negative for an overlap. Spare frames may also lie at the ends of the
// utterance, but no chunk may stick out there.
std::vector<int> GapsBefore(const std::vector<int>& lengths, int frames, Random& random) {
  const int spare = frames - std::accumulate(lengths.begin(), lengths.end(), 0);
  if (spare >= 0) return Apportion(spare, std::vector<int>(lengths.size() + 1, 1), random);
  std::vector<int> room = {0};
  for (size_t i = 1; i < lengths.size(); ++i) room.push_back(std::min(lengths[i - 1], lengths[i]));
  std::vector<int> gaps = Apportion(-spare, room, random);
  for (int& gap : gaps) gap = -gap;
  return gaps;
}

}  // namespace

ChunkPlanner::ChunkPlanner(const std::string& lengths, int overlap, int subsampling)
    : overlap_(overlap), subsampling_(subsampling) {
  if (subsampling < 1 || subsampling > kLongestChunk) Fail("--frame-subsampling-factor must be positive");
  if (lengths == "-1") return;
  lengths_ = InContext("--num-frames", [&] { return ParseIntList(lengths); });
  if (lengths_.empty() || std::ranges::min(lengths_) < 1 || std::ranges::max(lengths_) > kLongestChunk) {
    Fail("--num-frames={} is not a list of positive lengths, such as 140,100,60", lengths);
  }
  for (int& length : lengths_) length = subsampling * CeilDivide(length, subsampling);
  if (overlap < 0 || overlap >= lengths_[0]) {
    Fail("--num-frames-overlap must be from 0 to less than the first of --num-frames");
  }
}

// Chunks are meant to overlap in proportion to the shorter of the two. A frame left out costs twice as much
// as one that is covered more often than meant.
double ChunkPlanner::Misfit(const std::vector<int>& lengths, int input_frames) const {
  if (lengths.back() > input_frames) return std::numeric_limits<double>::infinity();
  const int sum = std::accumulate(lengths.begin(), lengths.end(), 0);
  const double span = sum - static_cast<double>(overlap_) / lengths_[0] * (sum - lengths.back());
  return span > input_frames ? span - input_frames : 2 * (input_frames - span);
}

std::vector<int> ChunkPlanner::ChooseLengths(int input_frames, Random& random) const {
  // All but the last few chunks are of the first length, so only the rest needs a search.
  const int main = lengths_[0], stride = main - overlap_;
  const int searched = 2 * std::ranges::max(lengths_) + main;
  const int settled = input_frames > searched ? CeilDivide(input_frames - searched, stride) : 0;
  const int rest = input_frames - settled * stride;

  std::map<std::vector<int>, double> misfits;
  double best = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < lengths_.size(); ++i) {
    for (size_t j = i; j < lengths_.size(); ++j) {
      std::vector<int> choice;
      if (i > 0) choice.push_back(lengths_[i]);
      if (j > 0) choice.push_back(lengths_[j]);
      if (choice.empty()) choice.push_back(main);
      for (int added = 0; added <= rest / stride + 1; ++added, choice.push_back(main)) {
        std::ranges::sort(choice);
        best = std::min(best, misfits[choice] = Misfit(choice, rest));
      }
    }
  }
  std::erase_if(misfits, [&](const auto& entry) { return !(entry.second < best + kMisfitSlack); });
  if (misfits.empty()) return {};

  std::vector<int> chosen = std::next(misfits.begin(), random.Below(misfits.size()))->first;
  chosen.insert(chosen.end(), settled, main);
  std::ranges::sort(chosen);
  if (random.Below(2) == 1) std::ranges::reverse(chosen);
  return chosen;
}

std::vector<Chunk> ChunkPlanner::Plan(int input_frames, Random& random) const {
  const int frames = CeilDivide(input_frames, subsampling_);
  if (input_frames < subsampling_) return {};
  if (lengths_.empty()) return {{0, input_frames / subsampling_}};
  std::vector<int> lengths = ChooseLengths(input_frames, random);
  if (lengths.empty()) return {};
  for (int& length : lengths) length /= subsampling_;

  const std::vector<int> gaps = GapsBefore(lengths, frames, random);
  std::vector<Chunk> chunks;
  for (int i = 0, end = 0; i < lengths.size(); ++i) {
    chunks.push_back({end + gaps[i], lengths[i]});
    end += gaps[i] + lengths[i];
  }
  return chunks;
}

int ChunkPlanner::NearestLength(int input_frames) const {
  if (lengths_.empty()) return input_frames;
  return std::ranges::min(lengths_, {}, [&](int length) { return std::abs(length - input_frames); });
}

std::vector<int> Coverage(std::span<const Chunk> chunks, int output_frames) {
  std::vector<int> counts(output_frames);
  for (const Chunk& chunk : chunks) {
    JEBENA_CHECK(chunk.first >= 0 && chunk.first + chunk.length <= output_frames);
    for (int t = 0; t < chunk.length; ++t) ++counts[chunk.first + t];
  }
  return counts;
}

}  // namespace jebena

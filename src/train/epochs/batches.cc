#include "train/epochs/batches.h"

#include <climits>
#include <numeric>

#include "base/random.h"

namespace jebena {
namespace {

template <class Before>
Members OrderByLength(std::span<const int> frames, Before before) {
  Members order(frames.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return before(frames[a], frames[b]); });
  return order;
}

void CutIntoRuns(const Members& all, size_t size, std::vector<Members>& runs) {
  for (size_t first = 0; first < all.size(); first += size) {
    const auto run = std::span(all).subspan(first, std::min(size, all.size() - first));
    runs.emplace_back(run.begin(), run.end());
  }
}

}  // namespace

std::vector<Members> SortedBatches(std::span<const int> frames, int batch_size) {
  std::vector<Members> batches;
  CutIntoRuns(OrderByLength(frames, std::less()), batch_size, batches);
  return batches;
}

std::vector<Members> EpochBatches(std::span<const int> frames, const BatchOptions& options, int seed,
                                  int epoch) {
  const bool shuffles = epoch >= options.sorted_epochs;
  Random random = Random(seed, "batches").For(epoch);
  std::vector<Members> buckets, batches;
  CutIntoRuns(OrderByLength(frames, std::less()),
              static_cast<size_t>(options.batch_size) * options.bucket_batches, buckets);
  for (Members& bucket : buckets) {
    const int fit =
        options.batch_pixels > 0 ? std::max(options.batch_pixels / frames[bucket.back()], 1) : INT_MAX;
    if (shuffles) random.Shuffle(bucket);
    CutIntoRuns(bucket, std::min(options.batch_size, fit), batches);
  }
  if (shuffles) random.Shuffle(batches);
  return batches;
}

std::vector<Members> CutIntoPieces(std::span<const int> frames, int most_frames) {
  int64_t left = std::accumulate(frames.begin(), frames.end(), int64_t{0}), share = 0, taken = 0;
  std::vector<Members> pieces;
  for (const int sequence : OrderByLength(frames, std::greater())) {
    if (taken >= share || taken + frames[sequence] > most_frames) {
      const int64_t count = std::max<int64_t>((left + most_frames - 1) / most_frames, 1);
      share = (left + count - 1) / count;
      taken = 0;
      pieces.emplace_back();
    }
    pieces.back().push_back(sequence);
    taken += frames[sequence];
    left -= frames[sequence];
  }
  return pieces;
}

}  // namespace jebena

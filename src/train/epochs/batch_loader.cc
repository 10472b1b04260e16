#include "train/epochs/batch_loader.h"

namespace jebena {

BatchLoader::BatchLoader(const Utterances& set, std::vector<Members> batches, int threads, Features features,
                         Finish finish)
    : set_(set), batches_(std::move(batches)), features_(std::move(features)), finish_(std::move(finish)) {
  for (int thread = 0; thread < threads; ++thread) StartOne();
}

void BatchLoader::StartOne() {
  if (started_ == std::ssize(batches_)) return;
  coming_.push_back(std::async(std::launch::async, [this, index = started_++] {
    Batch batch;
    for (const int member : batches_[index]) {
      if (abandoned_) break;
      batch.utterances.push_back(&set_[member]);
      batch.features.push_back(features_(index, member));
    }
    if (!abandoned_) finish_(batch);
    return batch;
  }));
}

std::future<Batch> BatchLoader::Next() {
  if (coming_.empty()) return std::async(std::launch::deferred, [] { return Batch(); });
  std::future<Batch> next = std::move(coming_.front());
  coming_.pop_front();
  StartOne();
  return next;
}

}  // namespace jebena

// Prepares the features of coming batches while the present one is trained on.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>

#include "train/epochs/batches.h"

namespace jebena {

struct ReadyPieces;

struct Batch {
  explicit operator bool() const { return !utterances.empty(); }

  std::vector<const Utterance*> utterances;
  std::vector<Matrix> features;
  std::shared_ptr<const ReadyPieces> ready = {};  // Of UtteranceFeeder::MakeReady.
};

// Its threads end with it, after the utterance that each is at.
class BatchLoader {
 public:
  using Features = std::function<Matrix(int batch, int utterance)>;
  using Finish = std::function<void(Batch&)>;

  BatchLoader(const Utterances& set, std::vector<Members> batches, int threads, Features features,
              Finish finish);
  BatchLoader(const BatchLoader&) = delete;
  ~BatchLoader() { abandoned_ = true; }

  // The batches in order, and then empty ones. The future holds any error of the reading.
  std::future<Batch> Next();

 private:
  void StartOne();

  const Utterances& set_;
  std::vector<Members> batches_;
  Features features_;
  Finish finish_;
  int started_ = 0;
  std::atomic<bool> abandoned_ = false;
  // Last, because destroying it waits for threads that use the rest.
  std::deque<std::future<Batch>> coming_;
};

}  // namespace jebena

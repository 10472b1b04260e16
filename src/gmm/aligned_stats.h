// Adds aligned utterances to GmmStats.
//
// An alignment stays at a pdf for only a few frames. So frames wait until their pdf has a whole block of
// them, which fills the lanes and fetches its parameters and sums once. The sums are exact, and so do not
// notice.
#pragma once

#include "gmm/frame_block.h"
#include "gmm/gmm_stats.h"

namespace jebena {

class AlignedStats {
 public:
  // Both must outlive this object.
  AlignedStats(const GmmModel& model, GmmStats& stats);

  void Add(ConstMatrixView features, std::span<const int> alignment);
  // The statistics are incomplete until this is called.
  void Flush();

 private:
  void AddWaiting(int pdf);

  const GmmModel& model_;
  GmmStats& stats_;
  std::vector<std::vector<float>> waiting_;  // By pdf, frame after frame.
  FrameBlock block_;
};

}  // namespace jebena

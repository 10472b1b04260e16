#include "hmm/aligned_frames.h"

#include <cmath>

#include "base/log.h"
#include "base/progress.h"
#include "table/table.h"

namespace jebena {

void CheckFeatures(ConstMatrixView features, int dim) {
  if (features.rows() > 0 && features.cols() != dim) {
    Fail("the features have dimension {} where {} is expected; are deltas or a transform missing?",
         features.cols(), dim);
  }
  constexpr float kLargest = 1e9;  // Squares must stay far from overflow.
  for (int t = 0; t < features.rows(); ++t) {
    int bad = 0;
    for (const float x : features.Row(t)) bad |= !(std::abs(x) <= kLargest);
    if (bad) Fail("frame {} holds a value that is huge or not finite; compute the features again", t);
  }
}

void ForEachAlignedUtterance(const std::string& features_rspecifier, const std::string& alignments_rspecifier,
                             FunctionRef<bool(ConstMatrixView, std::span<const int>)> use) {
  RandomAccessReader<std::vector<int>> alignments(alignments_rspecifier);
  Progress progress("utterances");
  int failed = 0;
  std::vector<std::string> unaligned;
  for (const Entry<Matrix>& entry : SequentialReader<Matrix>(features_rspecifier)) {
    const std::vector<int>* alignment = alignments.Find(entry.key);
    if (!alignment) {
      unaligned.push_back(entry.key);
    } else if (alignment->size() != entry.value.rows()) {
      Warn("Utterance {} has {} frames but an alignment of {}", entry.key, entry.value.rows(),
           alignment->size());
    } else if (!InContext(entry.key, [&] { return use(entry.value, *alignment); })) {
      Warn("The alignment of utterance {} has an unfinished phone", entry.key);
    } else {
      progress.Advance();
      continue;
    }
    ++failed;
  }
  WarnOfUtterances("have no alignment", unaligned);
  if (progress.done() == 0) Fail("no utterance has both features and an alignment that fits them");
  Log("Done {} files, {} with errors.", progress.done(), failed);
}

}  // namespace jebena

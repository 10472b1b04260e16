// Sums over some batches, and the line that reports them.
#pragma once

#include <string>
#include <vector>

#include "base/encoding.h"
#include "train/epochs/rates.h"

namespace jebena {

struct Tally {
  Tally& operator+=(const Tally& other);
  double MeanLoss() const { return loss / utterances; }
  bool of_images() const { return utterances > 0 && audio_seconds == 0; }
  // In percent, of the best path.
  double TokenErrorRate() const { return 100 * token_errors / std::max(tokens, 1.0); }

  static Tally Read(Reader& in);
  void Write(Writer& out) const;

  // Batches that were not finite count here, and in the times, and nowhere else.
  double batches = 0, skipped_utterances = 0;
  double utterances = 0, audio_seconds = 0, frames = 0, labels = 0, longest_target = 0;
  double loss = 0, tokens = 0, token_errors = 0;
  double clipped_batches = 0, gradient_norms = 0;
  // In seconds.
  double waiting = 0, forward = 0, criterion = 0, backward = 0, updating = 0, validating = 0, saving = 0;
};

// wav2letter's line, with more fields at its end.
struct ReportLine {
  std::string ToString() const;

  int epoch = 0, updates = 0, total_updates = 0;
  Rates rates;
  Tally tally;
  double seconds = 0;  // All that passed during the tally's batches.
  double runtime = 0, seconds_left = 0;
  // The last token error rate of each dev set; NaN before the first.
  std::vector<std::pair<std::string, double>> dev_errors;
};

}  // namespace jebena

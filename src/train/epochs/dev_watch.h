// Follows the results on the dev data: the best model, plateaus, overfitting and when to stop.
#pragma once

#include <bit>
#include <cmath>

#include "train/epochs/tally.h"

namespace jebena {

struct DevWatch {
  struct Result {
    int updates = -1;
    double loss = INFINITY, token_error_rate = INFINITY;
  };

  bool has_best() const { return best.updates >= 0; }
  // Whether it is the best so far.
  bool Note(const Result& result, const DevOptions& options);
  // Judges the last result and logs what follows. True if training must go back to the best model.
  bool EndEpoch(double training_loss, const DevOptions& options);
  bool ShouldStop(const DevOptions& options) const {
    return options.early_stop_epochs > 0 && epochs_without_gain >= options.early_stop_epochs;
  }
  // True at the 3rd, 6th, 12th... such epoch. Fewer are common with a small dev set, and more would fill the
  // log.
  bool ShouldWarnOfOverfitting() const {
    return overfitting_epochs % 3 == 0 && std::has_single_bit(static_cast<unsigned>(overfitting_epochs / 3));
  }

  static DevWatch Read(Reader& in);
  void Write(Writer& out) const;

  Result last, best;
  double rate_share = 1;  // What plateaus have left of the rates.
  double loss_at_last_gain = INFINITY;
  int epochs_without_gain = 0;
  // The epoch of the lowest dev loss, and how many in a row have since been worse on dev but better in
  // training.
  double lowest_loss = INFINITY, training_loss_then = INFINITY;
  int overfitting_epochs = 0;
};

}  // namespace jebena

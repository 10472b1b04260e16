// The learning rates of training by epochs.
#pragma once

#include <map>

#include "train/epochs/epoch_options.h"

namespace jebena {

struct Rates {
  double network = 0, transitions = 0;
};

// --rates-by-epoch, by the first epoch of each rate. Those count from 1.
std::map<int, double> RatesByEpoch(const RateOptions& options);
// What warm-up and decay leave of the rates at one of a run's `total` updates. All count from 0.
double RateShare(const RateOptions& options, int epoch, int update, int total);
// For the log: what has just changed at this update, which may begin its epoch. Mostly empty.
std::string RateNews(const RateOptions& options, int epoch, bool begins_epoch, int update, int total);

}  // namespace jebena

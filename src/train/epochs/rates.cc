#include "train/epochs/rates.h"

#include <cmath>
#include <numbers>

#include "base/text.h"

namespace jebena {

std::map<int, double> RatesByEpoch(const RateOptions& options) {
  std::map<int, double> rates;
  for (const std::string& entry : Split(options.rates_by_epoch, ",")) {
    const size_t colon = entry.find(':');
    const int epoch = TryParse<int>(Trim(entry.substr(0, colon))).value_or(0);
    const double rate =
        colon == entry.npos ? -1 : TryParse<double>(Trim(entry.substr(colon + 1))).value_or(-1);
    if (epoch < 1 || rate < 0 || !std::isfinite(rate) || !rates.emplace(epoch, rate).second)
      Fail("--rates-by-epoch takes EPOCH:RATE for different epochs from 1 on, not {}", Excerpt(entry));
  }
  return rates;
}

double RateShare(const RateOptions& options, int epoch, int update, int total) {
  const int warmup = options.warmup_updates;
  double share = update < warmup ? (update + 1.0) / warmup : 1;
  const std::map<int, double> rates = RatesByEpoch(options);
  if (const auto later = rates.upper_bound(epoch + 1); later != rates.begin())
    share *= std::prev(later)->second / options.learning_rate;
  if (options.decay == "step") {
    const int steps =
        options.decay_epochs > 0 ? epoch / options.decay_epochs : update / options.decay_updates;
    share *= std::pow(options.decay_factor, steps);
  } else if (options.decay == "cosine" && update > warmup && options.learning_rate > 0) {
    const double last = options.final_rate / options.learning_rate;
    const double done = static_cast<double>(update - warmup) / std::max(total - 1 - warmup, update - warmup);
    share *= last + (1 - last) * (1 + std::cos(std::numbers::pi * done)) / 2;
  }
  return share;
}

std::string RateNews(const RateOptions& options, int epoch, bool begins_epoch, int update, int total) {
  if (update == 0 && options.warmup_updates > 0) {
    return fmt::format("Warm-up: the rate rises from 0 over the first {} updates", options.warmup_updates);
  }
  if (const auto rates = RatesByEpoch(options); begins_epoch && epoch > 0 && rates.contains(epoch + 1))
    return fmt::format("From epoch {} on, the rate is {:g}", epoch + 1, rates.at(epoch + 1));
  if (update == options.warmup_updates && options.decay == "cosine") {
    return fmt::format("Decay: the rate falls along a cosine to {:g} at update {}", options.final_rate,
                       total);
  }
  if (update > 0 && options.decay == "step" &&
      (options.decay_epochs > 0 ? begins_epoch && epoch % options.decay_epochs == 0
                                : update % options.decay_updates == 0)) {
    return fmt::format("Decay: after {} epochs and {} updates, the rate is multiplied by {:g}", epoch, update,
                       options.decay_factor);
  }
  return update > 0 && update == options.warmup_updates ? "Warm-up is over" : "";
}

}  // namespace jebena

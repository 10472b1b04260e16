#include "train/rates.h"

#include <cmath>
#include <numbers>

namespace jebena {

double RateShare(const RateOptions& options, int epoch, int update, int total) {
  const int warmup = options.warmup_updates;
  double share = update < warmup ? (update + 1.0) / warmup : 1;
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

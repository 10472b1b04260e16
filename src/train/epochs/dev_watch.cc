#include "train/epochs/dev_watch.h"

#include "base/log.h"

namespace jebena {

bool DevWatch::Note(const Result& result, const DevOptions& options) {
  last = result;
  if (!std::isfinite(result.loss)) return false;
  const bool by_errors = options.best_by == "ter" && result.token_error_rate != best.token_error_rate;
  const bool is_worse =
      by_errors ? result.token_error_rate > best.token_error_rate : result.loss >= best.loss;
  if (is_worse && options.best_by != "last") return false;
  best = result;
  return true;
}

bool DevWatch::EndEpoch(double training_loss, const DevOptions& options) {
  constexpr double kNoise = 1.02;
  const bool overfits = last.loss > kNoise * lowest_loss && training_loss < training_loss_then;
  overfitting_epochs = overfits ? overfitting_epochs + 1 : 0;
  if (last.loss < lowest_loss) {
    lowest_loss = last.loss;
    training_loss_then = training_loss;
  }

  if (last.loss < loss_at_last_gain - options.min_delta) {
    loss_at_last_gain = last.loss;
    epochs_without_gain = 0;
    return false;
  }
  ++epochs_without_gain;
  if (options.plateau_epochs == 0 || epochs_without_gain % options.plateau_epochs != 0 ||
      ShouldStop(options) || !has_best()) {
    return false;
  }
  rate_share *= options.plateau_reduction;
  Log("Plateau: for {} epochs the dev loss has not fallen by {:g} below {:.5f}. Going back to the best "
      "model, of update {}, with {:g} times the rate",
      epochs_without_gain, options.min_delta, loss_at_last_gain, best.updates, options.plateau_reduction);
  return true;
}

DevWatch DevWatch::Read(Reader& in) {
  DevWatch watch;
  in.Expect("<Dev>");
  for (Result* result : {&watch.last, &watch.best}) *result = {in.Int(), in.Double(), in.Double()};
  for (double* value :
       {&watch.rate_share, &watch.loss_at_last_gain, &watch.lowest_loss, &watch.training_loss_then}) {
    *value = in.Double();
  }
  for (int* count : {&watch.epochs_without_gain, &watch.overfitting_epochs}) *count = in.Count();
  return watch;
}

void DevWatch::Write(Writer& out) const {
  out.Token("<Dev>");
  for (const Result& result : {last, best})
    out.Int(result.updates).Double(result.loss).Double(result.token_error_rate);
  for (const double value : {rate_share, loss_at_last_gain, lowest_loss, training_loss_then})
    out.Double(value);
  out.Int(epochs_without_gain).Int(overfitting_epochs);
}

}  // namespace jebena

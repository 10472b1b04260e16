#include "train/epochs/epoch_options.h"

#include <cmath>

#include "base/text.h"
#include "train/epochs/rates.h"

namespace jebena {
namespace {

void RegisterWhatMatters(EpochOptions& all, Options& options) {
  options.Add("epochs", &all.epochs, "Passes over the data; 0 for no limit");
  options.Add("max-updates", &all.max_updates, "Stop after this many batches, of all jobs; 0 for no limit");
  options.Add("seed", &all.seed, "For the order of utterances, augmentation and dropout");
  all.batches.Register(options);
  all.step.Register(options);
  all.rates.Register(options);
  all.dev.Register(options);
  options.Add("num-jobs", &all.num_jobs, "Jobs whose models are averaged; steps/letters/train.sh runs them");
  options.Add("average-every", &all.average_every, "The most updates of each job between averages");
  options.Add("job-rate-factor", &all.job_rate_factor,
              "With several jobs, each has this many times the rates; 0 for the number of jobs");
}

void NeedOneOf(std::string_view name, const std::string& value, const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) == 0) {
    Fail("--{} takes one of {}, not {}", name, Join(choices, ", "), Excerpt(value));
  }
}

void NeedAtLeast(double least, std::initializer_list<std::pair<std::string_view, double>> values) {
  for (const auto& [name, value] : values) {
    if (!std::isfinite(value) || value < least) Fail("--{} must be {} or more, not {}", name, least, value);
  }
}

}  // namespace

void BatchOptions::Register(Options& options) {
  options.Add("batch-size", &batch_size, "Utterances for each update");
  options.Add("batch-pixels", &batch_pixels,
              "Batches of large images are made smaller, to stay within this; 0 for no limit");
  options.Add("bucket-batches", &bucket_batches, "Batches in each bucket of utterances of like length");
  options.Add("sorted-epochs", &sorted_epochs, "This many epochs at the start go from short to long");
}

int StepOptions::PieceSize(const Device& device, const LetterModel& model) const {
  if (model.features.is_image()) return piece_pixels;
  if (piece_frames > 0) return piece_frames;
  if (!model.features.is_pretrained() || model.whisper) return kUsualPieceFrames;
  // An encoder's products are so wide that a CPU gains nothing from more rows, which only take memory.
  return model.features.FrameCount((device.own_memory() ? 60 : 25) * model.features.sample_rate);
}

void StepOptions::Register(Options& options) {
  optimizer.Register(options);
  options.Add("onorm", &onorm, "Divide each loss by a length: none, target, or input (the output frames)");
  options.Add("sqnorm", &sqnorm, "By the square root of that length instead");
  options.Add("max-grad-norm", &max_grad_norm, "Scale a larger gradient down to this norm; 0 for never");
  options.Add("linseg-updates", &linseg_updates, "With ASG, so many first updates use an even segmentation");
  options.Add("piece-frames", &piece_frames,
              "A batch of more input frames is accumulated in pieces; 0 for 6000, or for a pretrained "
              "encoder's 25 seconds on a CPU and 60 on a GPU");
  options.Add("piece-pixels", &piece_pixels, "The same for images");
}

void RateOptions::Register(Options& options) {
  options.Add("learning-rate", &learning_rate, "The network's rate");
  options.Add("rates-by-epoch", &rates_by_epoch,
              "Such as 25:3e-4,35:1e-4: the network's rate from each of those epochs on");
  options.Add("transition-rate", &transition_rate, "The rate of ASG's transitions, which follow plain SGD");
  options.Add("warmup-updates", &warmup_updates, "The rates rise from 0 over this many updates");
  options.Add("decay", &decay, "Of the rates: constant, step or cosine");
  options.Add("decay-epochs", &decay_epochs, "With --decay=step, the epochs between steps");
  options.Add("decay-updates", &decay_updates, "Or the updates between them");
  options.Add("decay-factor", &decay_factor, "What each step multiplies the rates by");
  options.Add("final-rate", &final_rate, "With --decay=cosine, the network's rate at the end");
}

void DevOptions::Register(Options& options) {
  options.Add("valid-iters", &valid_iters, "Updates between validations, besides that at each epoch's end");
  options.Add("best-by", &best_by,
              "What chooses the best model on the dev data: loss, ter, or last to take each new one");
  options.Add("min-delta", &min_delta, "A smaller fall of the dev loss counts as no gain");
  options.Add("early-stop-epochs", &early_stop_epochs, "Stop after so many epochs with no gain; 0 for never");
  options.Add("plateau-epochs", &plateau_epochs,
              "After so many epochs with no gain, go back to the best model and cut the rates; 0 for never");
  options.Add("plateau-reduction", &plateau_reduction, "What a plateau multiplies the rates by");
}

void EpochOptions::Register(Options& options) {
  RegisterWhatMatters(*this, options);
  utterances.Register(options);
  device.Register(options);
  options.Add("report-iters", &report_iters, "Updates between report lines; 0 for a line every 10 seconds");
  options.Add("summary-dir", &summary_dir, "A folder for TensorBoard's event files");
  options.Add("checkpoint-interval", &checkpoint_interval,
              "Seconds between checkpoints; 0 for one only at the end, or when asked to stop");
  options.Add("max-to-keep", &max_to_keep, "Older checkpoints than these are removed");
  options.Add("model-prefix", &model_prefix,
              "Also keep the models of epochs, as PREFIX.001 and so on; a relative one starts in the folder");
  options.Add("save-interval", &save_interval, "The epochs between those");
  options.Add("loader-threads", &loader_threads, "Threads that prepare the features of coming batches");
  options.Add("max-memory", &max_memory,
              "For each job, such as 3G; activations are recomputed to fit. By default, what is free");
  options.Add("dry-run", &dry_run, "Log the plan of memory, disk and time, and stop");
}

void EpochOptions::Check() const {
  NeedAtLeast(1, {{"batch-size", batches.batch_size},
                  {"bucket-batches", batches.bucket_batches},
                  {"piece-pixels", step.piece_pixels},
                  {"save-interval", save_interval},
                  {"num-jobs", num_jobs},
                  {"average-every", average_every},
                  {"max-to-keep", max_to_keep},
                  {"loader-threads", loader_threads}});
  NeedAtLeast(0, {{"epochs", epochs},
                  {"max-updates", max_updates},
                  {"batch-pixels", batches.batch_pixels},
                  {"sorted-epochs", batches.sorted_epochs},
                  {"piece-frames", step.piece_frames},
                  {"max-grad-norm", step.max_grad_norm},
                  {"linseg-updates", step.linseg_updates},
                  {"learning-rate", rates.learning_rate},
                  {"transition-rate", rates.transition_rate},
                  {"warmup-updates", rates.warmup_updates},
                  {"decay-epochs", rates.decay_epochs},
                  {"decay-updates", rates.decay_updates},
                  {"decay-factor", rates.decay_factor},
                  {"final-rate", rates.final_rate},
                  {"valid-iters", dev.valid_iters},
                  {"min-delta", dev.min_delta},
                  {"early-stop-epochs", dev.early_stop_epochs},
                  {"plateau-epochs", dev.plateau_epochs},
                  {"job-rate-factor", job_rate_factor},
                  {"report-iters", report_iters},
                  {"checkpoint-interval", checkpoint_interval}});
  NeedOneOf("onorm", step.onorm, {"none", "target", "input"});
  NeedOneOf("decay", rates.decay, {"constant", "step", "cosine"});
  NeedOneOf("best-by", dev.best_by, {"loss", "ter", "last"});
  if (epochs == 0 && max_updates == 0) Fail("training would never end; give --epochs or --max-updates");
  if (rates.decay == "step" && (rates.decay_epochs > 0) == (rates.decay_updates > 0)) {
    Fail("--decay=step needs either --decay-epochs or --decay-updates");
  }
  if (rates.decay != "step" && rates.decay_factor != 1) Fail("--decay-factor needs --decay=step");
  if (rates.decay != "cosine" && rates.final_rate != 0) Fail("--final-rate needs --decay=cosine");
  if (!RatesByEpoch(rates).empty() && rates.learning_rate == 0)
    Fail("--rates-by-epoch needs a --learning-rate above 0");
  if (rates.final_rate > rates.learning_rate) Fail("--final-rate must not exceed --learning-rate");
  if (dev.plateau_reduction <= 0 || dev.plateau_reduction > 1) {
    Fail("--plateau-reduction must be above 0, and at most 1");
  }
}

std::vector<std::string> EpochOptions::ThoseThatMatter() const {
  EpochOptions copy = *this;
  // Checkpoints of version 1 record the default so.
  if (step.piece_frames == 0) copy.step.piece_frames = StepOptions::kUsualPieceFrames;
  Options options("", {});
  RegisterWhatMatters(copy, options);
  options.Add("augment", &copy.utterances.augment, "");
  return options.Defaults();
}

}  // namespace jebena

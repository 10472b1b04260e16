#include "train/epochs/epoch_run.h"

#include <climits>
#include <filesystem>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "table/codec.h"
#include "train/training_loop.h"

namespace jebena {
namespace {

// Each is named after its folder.
std::vector<DevSet> ReadDevSets(const LetterModel& model, const std::string& folders,
                                UtteranceOptions options) {
  options.augment.clear();
  std::vector<DevSet> sets;
  for (const std::string& folder : SplitPaths(folders)) {
    std::string name = (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename();
    if (name == "train" || std::ranges::count(sets, name, &DevSet::name) > 0) {
      name += fmt::format("-dev{}", sets.size() + 1);
    }
    sets.push_back({name, Utterances(model, folder, options)});
  }
  return sets;
}

std::vector<std::string> NamesOf(const std::vector<DevSet>& sets) {
  std::vector<std::string> names;
  for (const DevSet& set : sets) names.push_back(set.name);
  return names;
}

std::vector<int> SizesOf(const Utterances& set) {
  std::vector<int> sizes(set.size());
  for (int i = 0; i < set.size(); ++i) sizes[i] = SizeOf(set[i].frames, set[i].height);
  return sizes;
}

// An average of n jobs moves as far as one of them, which has had an n-th of the batches.
double JobRateFactor(const EpochOptions& options) {
  return options.num_jobs > 1 && options.job_rate_factor > 0 ? options.job_rate_factor : options.num_jobs;
}

constexpr double kNothingLearned = 90;

// Guessing costs the log of the number of labels for each frame, and no alphabet has e^12.
bool IsWorseThanGuessing(const Tally& epoch) { return epoch.loss > 12 * epoch.frames; }

void WarnOfBadRate(double loss_before, const Tally& epoch) {
  constexpr double kFewBatches = 50;
  const double loss = epoch.MeanLoss();
  if (IsWorseThanGuessing(epoch)) {
    Warn("The training loss, {:.5g}, is far worse than that of guessing; the rate is too high", loss);
  } else if (loss > 2 * loss_before) {
    Warn("The training loss has risen from {:.5f} to {:.5f}; the rate is probably too high", loss_before,
         loss);
  } else if (loss >= loss_before && epoch.TokenErrorRate() > kNothingLearned &&
             epoch.batches >= kFewBatches) {
    Warn(
        "The training loss has stopped falling with nearly every token wrong; if that lasts, the rate is too "
        "high, or the transcripts do not match the data");
  }
}

std::string MeaningOfTheLoss(const LetterModel& model, const StepOptions& options) {
  const std::string divisor =
      options.onorm == "none"
          ? ", so it grows with the length of utterances"
          : fmt::format(", divided by {}its number of {}", options.sqnorm ? "the square root of " : "",
                        options.onorm == "target" ? "labels" : "output frames");
  return fmt::format(
      "The loss is minus the log probability ({}) of an utterance's transcript{}; its mean is shown, and 0 "
      "is perfect. TER is the percentage of tokens that are wrong without a language model. Judge a model by "
      "the dev data's",
      model.whisper             ? "by Whisper's decoder"
      : model.alphabet.is_asg() ? "ASG"
                                : "CTC",
      divisor);
}

}  // namespace

EpochRun::EpochRun(const EpochOptions& options, const EpochFiles& files, TrainingFolder& folder)
    : options_(options),
      folder_(folder),
      device_(OpenDevice(options.device)),
      initial_(ReadLetterModel(files.initial_model)),
      training_(initial_, files.training_data, options.utterances, options.seed),
      dev_(ReadDevSets(initial_, files.dev_data, options.utterances)),
      plan_(PlanLetterTraining(*device_, initial_, training_, dev_, options)),
      reporter_(NamesOf(dev_)),
      parameters_(initial_.network.NumParameters()),
      batches_per_epoch_(static_cast<int>(EpochBatches(SizesOf(training_), options.batches, 0, 0).size())) {
  if (options.batches.batch_pixels > 0 && !initial_.features.is_image())
    Fail("--batch-pixels is for images, but {} reads audio", files.initial_model);
  if (initial_.whisper && options.step.onorm != "none")
    Fail("--onorm is for CTC and ASG, but {} has Whisper's decoder", files.initial_model);
  if (parameters_ == 0) Fail("the network of {} has no parameters to train", files.initial_model);
  if (options.step.linseg_updates > 0 && !initial_.alphabet.is_asg()) {
    Fail("--linseg-updates is for ASG, but {} is a CTC model", files.initial_model);
  }
  state_.settings = RunSettings::Of(options, initial_, training_, dev_);
  const std::string checkpoint = folder.Resume([&](RunState saved, LetterModel model, Reader& in) {
    Restore(std::move(saved), std::move(model), in);
  });
  if (checkpoint.empty()) {
    Network network = std::exchange(initial_.network, {});
    LetterModel model = initial_;
    model.network = std::move(network);
    SetModel(std::move(model));
  } else {
    Log("Going on from {}, after {} epochs and {} batches", checkpoint, state_.epoch, state_.batch);
  }
  reporter_.SetClock(state_.seconds, process_, state_.seconds);
}

void EpochRun::Restore(RunState saved, LetterModel model, Reader& in) {
  const RunSettings::Change change = state_.settings.ChangeFrom(saved.settings);
  unchanged_ = saved.settings == state_.settings;
  saved.settings = state_.settings;
  state_ = std::move(saved);
  for (const Component& component : initial_.network.components) {
    if (HasAdjustableDropout(component))
      model.network.components[model.network.ComponentIndex(component.name)].settings = component.settings;
  }
  initial_.network = {};
  model.source = initial_.source;
  SetModel(std::move(model));

  if (change.rate && (state_.dev.rate_share != 1 || state_.dev.epochs_without_gain > 0)) {
    Log("With the new rate, earlier plateaus and epochs without gain no longer count");
    state_.dev.rate_share = 1;
    state_.dev.epochs_without_gain = 0;
  }
  if (change.batches && state_.batch > 0) {
    Log("The batches are different now, so epoch {} begins again", state_.epoch + 1);
    state_.batch = 0;
    state_.of_epoch = {};
  }
  if (change.optimizer) {
    Log("The optimiser begins afresh");
    state_.last_round = RunState::kNoRound;
  } else if (options_.num_jobs == 1) {
    trainer_->RestoreOptimizer(in);
  }
}

void EpochRun::SetModel(LetterModel model) {
  trainer_.emplace(*device_, std::move(model), options_.step, options_.seed, options_.utterances);
  trainer_->LimitArena(plan_.arena_limit);
  trainer_->AllowReplay(plan_.memory.replay > 0);
}

int EpochRun::total_updates() const {
  int64_t total = options_.max_updates > 0 ? options_.max_updates : INT_MAX;
  if (options_.epochs > 0) {
    total = std::min(
        total, state_.updates - state_.batch + int64_t{options_.epochs - state_.epoch} * batches_per_epoch());
  }
  return static_cast<int>(std::max<int64_t>(total, state_.updates));
}

bool EpochRun::IsFinished() const {
  return state_.updates == total_updates() || state_.dev.ShouldStop(options_.dev);
}

bool EpochRun::IsAtAnEnd() const {
  return state_.batch == batches_per_epoch() || state_.updates == total_updates();
}

int EpochRun::BatchesUntilReview() const {
  const int period = dev_.empty() ? 0 : options_.dev.valid_iters;
  return std::min({batches_per_epoch() - state_.batch, total_updates() - state_.updates,
                   period > 0 ? period - state_.updates % period : INT_MAX});
}

int EpochRun::ValidationsLeft() const {
  const int total = total_updates(), left = total - state_.updates, period = options_.dev.valid_iters;
  if (dev_.empty() || left == 0) return 0;
  const int at_ends = (state_.batch % batches_per_epoch() + left - 1) / batches_per_epoch() + 1;
  return std::min(left, at_ends + (period > 0 ? total / period - state_.updates / period : 0));
}

Rates EpochRun::RatesAt(int update) const {
  const double share = RateShare(options_.rates, state_.epoch, update, total_updates()) *
                       state_.dev.rate_share * JobRateFactor(options_);
  return {share * options_.rates.learning_rate,
          initial_.alphabet.is_asg() ? share * options_.rates.transition_rate : 0};
}

void EpochRun::LogPlan() const {
  const int left = total_updates() - state_.updates;
  Log("Training {} parameters on {} utterances ({}), in {} batches an epoch; {} updates to go", parameters_,
      training_.size(), training_.Amount(), batches_per_epoch(), left);
  Log("Plan: memory: {}", plan_.MemoryInWords());
  Log("Plan: disk: up to {} for checkpoints and models", FormatBytes(plan_.disk));
  if (plan_.frozen_bytes > 0) {
    Log("Plan: the frozen layers run once for each utterance, and {} of their output stay in {}",
        FormatBytes(plan_.frozen_bytes), options_.utterances.feature_cache);
  }
  const double seconds =
      plan_.seconds_per_epoch * left / batches_per_epoch() + plan_.seconds_per_validation * ValidationsLeft();
  Log("Plan: time: about {} on this machine, {} an epoch and {} a validation{}", FormatDuration(seconds),
      FormatDuration(plan_.seconds_per_epoch), FormatDuration(plan_.seconds_per_validation),
      plan_.cores > 0 ? "; " + FormatDuration(seconds * plan_.cores) + " of CPU time" : "");
  if (dev_.empty()) {
    Log("There is no dev data, so the last model will be the final one{}",
        options_.dev.early_stop_epochs + options_.dev.plateau_epochs > 0 ? ", with no early stop or plateau"
                                                                         : "");
  }
  if (options_.num_jobs > 1) {
    Log("{} jobs share the batches, each with {:g} times the rate, and are averaged after at most {} updates "
        "each",
        options_.num_jobs, JobRateFactor(options_), options_.average_every);
  }
  folder_.CheckDisk(plan_.disk);
}

void EpochRun::Begin() {
  folder_.GoOnFrom(state_);
  if (!IsFinished()) {
    Log("{}", MeaningOfTheLoss(initial_, options_.step));
    folder_.MoveFinalAside();
  }
  if (!options_.summary_dir.empty())
    reporter_.SendCurvesTo(EventFile::Begin(options_.summary_dir, state_.updates + 1));
  // Reading the data counts in the runtime, but says nothing about the time left.
  reporter_.SetClock(state_.seconds, process_, reporter_.Now());
  state_.pace = {state_.updates, options_.num_jobs == 1 ? reporter_.Now() : state_.seconds, 0,
                 state_.pace.per_validation > 0 ? state_.pace.per_validation : plan_.seconds_per_validation};
}

void EpochRun::Continue(double seconds_so_far) {
  if (!options_.summary_dir.empty())
    reporter_.SendCurvesTo(EventFile::Continue(options_.summary_dir, state_.updates + 1));
  reporter_.SetClock(std::max(state_.pace.first_second + seconds_so_far, state_.seconds), process_,
                     state_.seconds);
}

void EpochRun::Train(const std::vector<int>& offsets, Saver& saver, FunctionRef<void(const Tally&)> done,
                     FunctionRef<void()> review) {
  const int epoch = state_.epoch, first_update = state_.updates, total = total_updates();
  const std::vector<Members> all = EpochBatches(SizesOf(training_), options_.batches, options_.seed, epoch);
  std::vector<Members> chosen;
  for (const int offset : offsets) chosen.push_back(all[state_.batch + offset]);
  BatchLoader loader(
      training_, std::move(chosen), options_.loader_threads,
      [&](int batch, int utterance) {
        return training_.Features(utterance, epoch,
                                  static_cast<double>(first_update + offsets[batch]) / total);
      },
      [&](Batch& batch) { trainer_->MakeReady(batch, Mode::kTraining); });
  auto offset = offsets.begin();
  const auto fetch = [&] { return loader.Next(); };
  const auto step = [&](const Batch& batch, double waited) {
    const int update = first_update + *offset++;
    Tally tally = trainer_->Train(batch, update, RatesAt(update), [&] { saver.StopIfAsked(); });
    tally.waiting = waited;
    done(tally);
    // The end is saved anyway.
    return tally.skipped_utterances == 0 && !IsFinished();
  };
  RunTrainingLoop(saver, fetch, step, review);
}

void EpochRun::Advance(const Tally& tally) {
  for (int left = static_cast<int>(tally.batches); left > 0; --left, ++state_.batch, ++state_.updates) {
    const std::string news =
        RateNews(options_.rates, state_.epoch, state_.batch == 0, state_.updates, total_updates());
    if (!news.empty()) Log("{}", news);
    if (state_.updates + 1 == options_.step.linseg_updates) {
      Log("The {} updates on an even segmentation are over; ASG now sums over all alignments",
          state_.updates + 1);
    }
  }
  state_.of_epoch += tally;
  reporter_.Add(tally);
  if (IsAtAnEnd()) CheckSkipped();
}

void EpochRun::Validate(Saver& saver) {
  const Stopwatch watch;
  Tally all;
  std::vector<Tally> tallies;
  for (const DevSet& set : dev_) {
    BatchLoader loader(
        set.utterances, SortedBatches(SizesOf(set.utterances), options_.batches.batch_size),
        options_.loader_threads, [&](int, int utterance) { return set.utterances.Features(utterance); },
        [&](Batch& batch) { trainer_->MakeReady(batch, Mode::kInference); });
    Progress progress("utterances of " + set.name, set.utterances.size());
    Tally& tally = tallies.emplace_back();
    while (const Batch batch = saver.Await(loader.Next())) {
      tally += trainer_->Evaluate(batch);
      progress.Advance(std::ssize(batch.utterances));
    }
    all += tally;
  }
  const double seconds = watch.Seconds();

  std::vector<std::string> results;
  state_.dev_errors.clear();
  for (size_t i = 0; i < dev_.size(); ++i) {
    const double loss = tallies[i].MeanLoss(),
                 errors = state_.dev_errors.emplace_back(tallies[i].TokenErrorRate());
    results.push_back(fmt::format("{} loss {:.5f}, TER {:.2f}", dev_[i].name, loss, errors));
    reporter_.AddCurve(dev_[i].name + "/loss", state_.updates, loss);
    reporter_.AddCurve(dev_[i].name + "/TER", state_.updates, errors);
  }
  const bool is_best = state_.dev.Note({state_.updates, all.MeanLoss(), all.TokenErrorRate()}, options_.dev);
  if (is_best) {
    folder_.SaveBest(state_, *trainer_->Model());
    folder_.Prune(state_, options_.max_to_keep);
  }
  Log("Validation after {} updates: {}{}", state_.updates, Join(results, "; "),
      is_best ? "; the best so far" : "");
  state_.pace.validating += state_.pace.per_validation = watch.Seconds();
  reporter_.Add({.validating = seconds, .saving = watch.Seconds() - seconds});
}

bool EpochRun::Review(Saver& saver, bool must_report) {
  const int period = options_.dev.valid_iters;
  const bool epoch_is_over = state_.batch == batches_per_epoch();
  const bool validates = !dev_.empty() && state_.updates > 0 && state_.dev.last.updates != state_.updates &&
                         (IsAtAnEnd() || (period > 0 && state_.updates % period == 0));
  if (validates) Validate(saver);
  if (must_report || IsAtAnEnd() || validates || reporter_.IsDue(state_.updates, options_.report_iters)) {
    reporter_.Report(state_, RatesAt(std::max(state_.updates - 1, 0)), total_updates(), ValidationsLeft());
  }
  if (epoch_is_over) EndEpoch();
  return validates || epoch_is_over;
}

void EpochRun::CheckSkipped() const {
  const Tally& tally = state_.of_epoch;
  if (tally.skipped_utterances <= tally.utterances) return;
  Fail(
      "in epoch {}, {} of {} utterances were in batches that were not finite; unless the warnings blame the "
      "features, lower --learning-rate, or clip with --max-grad-norm",
      state_.epoch + 1, tally.skipped_utterances, tally.skipped_utterances + tally.utterances);
}

void EpochRun::EndEpoch() {
  const Tally tally = std::exchange(state_.of_epoch, {});
  JEBENA_CHECK(tally.utterances + tally.skipped_utterances == training_.size());
  state_.batch = 0;
  std::string line = fmt::format("Epoch {}: trained on {} of {} utterances", ++state_.epoch, tally.utterances,
                                 training_.size() + training_.left_out());
  if (training_.left_out() > 0) line += fmt::format(" ({} left out at the start)", training_.left_out());
  if (tally.skipped_utterances > 0)
    line += fmt::format(" ({} in batches that were not finite)", tally.skipped_utterances);
  line += fmt::format(", with loss {:.5f} and TER {:.2f}", tally.MeanLoss(), tally.TokenErrorRate());
  if (tally.clipped_batches > 0) {
    line += fmt::format("; {} of {} gradients were clipped to the norm {:g}, and their mean norm was {:.3g}",
                        tally.clipped_batches, tally.batches, options_.step.max_grad_norm,
                        tally.gradient_norms / tally.batches);
  }
  Log("{}", line);
  if (!options_.model_prefix.empty() &&
      (state_.epoch % options_.save_interval == 0 || state_.epoch == options_.epochs))
    Log("Saved {}", folder_.SaveEpoch(options_.model_prefix, state_.epoch, *trainer_->Model()));
  WarnOfBadRate(std::exchange(state_.last_epoch_loss, tally.MeanLoss()), tally);
  if (dev_.empty()) return;

  DevWatch& watch = state_.dev;
  if (watch.EndEpoch(tally.MeanLoss(), options_.dev)) {
    trainer_.reset();
    SetModel(folder_.ReadBest(state_));
    state_.last_round = RunState::kNoRound;
  }
  if (watch.ShouldWarnOfOverfitting() && !IsWorseThanGuessing(tally) &&
      tally.TokenErrorRate() < kNothingLearned) {
    Warn(
        "The dev loss has risen from {:.5f} to {:.5f} while the training loss fell from {:.5f} to {:.5f}: {} "
        "parameters are learning {} by heart. Another rate will not mend that. More data will; so "
        "may {}",
        watch.lowest_loss, watch.last.loss, watch.training_loss_then, tally.MeanLoss(), parameters_,
        training_.Amount(),
        initial_.features.is_pretrained()
            ? "--augment, LoRA or more frozen blocks"
            : "a smaller network, --augment, dropout, or starting from a trained model");
  }
}

std::string EpochRun::Save() {
  const Stopwatch watch;
  state_.seconds = reporter_.Now();
  const std::string file = folder_.Save(state_, *trainer_, options_.num_jobs == 1);
  folder_.Prune(state_, options_.max_to_keep);
  folder_.PruneJobs(state_);
  reporter_.Add({.saving = watch.Seconds()});
  return fmt::format("{} in {:.2f} s", file, watch.Seconds());
}

void EpochRun::Finish() {
  const DevWatch& watch = state_.dev;
  if (watch.ShouldStop(options_.dev)) {
    Log("Stopping early, after {} epochs: for the last {}, the dev loss has not fallen by {:g} below {:.5f}",
        state_.epoch, watch.epochs_without_gain, options_.dev.min_delta, watch.loss_at_last_gain);
  } else {
    Log("Training has reached {}, after {} epochs and {} updates; a higher limit would go on from here",
        options_.epochs > 0 && state_.epoch >= options_.epochs ? "--epochs" : "--max-updates", state_.epoch,
        state_.updates);
  }
  if (!dev_.empty() && !watch.has_best()) Fail("no model had a finite dev loss; lower --learning-rate");
  if (dev_.empty()) {
    WriteObject(folder_.FinalModel(), *trainer_->Model());
  } else {
    trainer_.reset();
    WriteObject(folder_.FinalModel(), folder_.ReadBest(state_));
  }
  Log("{} is {}; training took {}", folder_.FinalModel(),
      dev_.empty() ? "the last model"
                   : fmt::format("the best model, of update {}, with dev loss {:.5f} and TER {:.2f}",
                                 watch.best.updates, watch.best.loss, watch.best.token_error_rate),
      FormatDuration(reporter_.Now()));
}

}  // namespace jebena

#include "train/chain_trainer.h"

#include "base/log.h"
#include "nnet/edit.h"
#include "nnet/inference.h"
#include "train/score_log.h"

namespace jebena {
namespace {

std::string WhyNotFinite(const ChainExample& minibatch) {
  for (const ExampleInput& input : minibatch.inputs) {
    const Matrix features = input.features.ToMatrix();
    for (int r = 0; r < features.rows(); ++r) {
      if (std::ranges::all_of(features.Row(r), [](float x) { return std::isfinite(x); })) continue;
      return fmt::format("'{}' of its sequence {} is not finite at frame {}", input.name, input.indexes[r].n,
                         input.indexes[r].t);
    }
  }
  return "its objective or gradient is not finite, as happens when the learning rate is too high";
}

}  // namespace

void ChainTrainerOptions::Register(Options& options) {
  chain.Register(options);
  optimizer.Register(options);
  options.Add("apply-deriv-weights", &apply_deriv_weights,
              "Scale the gradient of each frame as the examples say");
  options.Add("zero-component-stats", &zero_component_stats,
              "First forget the statistics of earlier training");
  options.Add("batchnorm-stats-scale", &batchnorm_stats_scale,
              "The decay of batch-norm statistics per minibatch");
  options.Add("print-interval", &print_interval, "Minibatches between reports of the objective");
  options.Add("srand", &srand, "The seed");
  options.Add("max-memory", &max_memory,
              "Such as 700M; activations are recomputed to fit. By default, what is free");
  options.AddFixed("store-component-stats", "true");
  options.Add("backstitch-training-scale", &backstitch_scale,
              "If positive, step back by this share of an update, and then forward by 1 + this");
  options.Add("backstitch-training-interval", &backstitch_interval, "Do so on one minibatch in this many");
  IgnoreCompilerOptions(options);
}

void ChainTrainerOptions::WriteWhatMatters(Writer& out) const {
  for (const float value : {chain.l2_regularize, chain.out_of_range_regularize, chain.leaky_hmm_coefficient,
                            chain.xent_regularize, optimizer.momentum, optimizer.max_param_change,
                            optimizer.l2_regularize_factor, batchnorm_stats_scale}) {
    out.Float(value);
  }
  out.Bool(apply_deriv_weights).Bool(zero_component_stats).Int(srand);
  if (backstitch_scale > 0) out.Float(backstitch_scale).Int(backstitch_interval);
}

ChainTrainer::ChainTrainer(Device& device, Network network, const Fst& den,
                           const ChainTrainerOptions& options)
    : options_(options),
      memory_limit_(MemoryLimit::For(device, options.max_memory)),
      engine_(device, std::move(network)),
      runner_(engine_, den, options.chain),
      optimizer_(engine_, options.optimizer) {
  if (options.print_interval < 1) Fail("--print-interval must be at least 1");
  if (options.batchnorm_stats_scale <= 0 || options.batchnorm_stats_scale > 1) {
    Fail("--batchnorm-stats-scale must be above 0, and at most 1");
  }
  if (options.backstitch_scale < 0 || options.backstitch_interval < 1) {
    Fail("--backstitch-training-scale must not be negative, and its interval must be at least 1");
  }
  if (options.backstitch_scale > 0 && options.optimizer.momentum > 0) {
    Fail("--backstitch-training-scale and --momentum do not go together; set one of them to 0");
  }
  if (engine_.network().NumParameters() == 0) Fail("the network has no parameters to train");
  if (options.zero_component_stats) ResetStatistics(engine_.network());
}

const MemoryPlan& ChainTrainer::PlanFor(const ChainExample& minibatch) {
  const Request request = RequestFor(minibatch, Mode::kTraining, ChainOutputNames(runner_.has_xent()));
  for (const auto& [known, plan] : plans_) {
    if (known == request) return plan;
  }
  const MemoryPlan plan = PlanMemory(engine_.device(), engine_.network(), runner_.denominator(), request,
                                     options_.optimizer, memory_limit_, fixed_bytes_);
  // The buffers beside the arena have grown, so earlier shapes must be planned again.
  if (plan.fixed() > fixed_bytes_) plans_.clear();
  fixed_bytes_ = plan.fixed();
  engine_.LimitArena((memory_limit_.bytes - fixed_bytes_) / sizeof(float));
  // The arena keeps the size that the largest shape gave it.
  most_activations_ = std::max(most_activations_, plan.activations);
  replays_ =
      replays_ && plan.replay > 0 && fixed_bytes_ + most_activations_ + plan.replay <= memory_limit_.bytes;
  engine_.device().AllowReplay(replays_);
  if (plan.peak() > peak_bytes_) Log("Plan: {}", plan.ToString());
  peak_bytes_ = std::max(peak_bytes_, plan.peak());
  return plans_.emplace_back(request, plan).second;
}

int64_t ChainTrainer::ModelBytes() {
  return engine_.network().NumParameters() * static_cast<int64_t>(sizeof(float));
}

int64_t ChainTrainer::CheckpointBytes() {
  // Of a preconditioner's state, about a fifth is saved.
  const int64_t preconditioners = Optimizer::StateBytes(engine_.network(), {}) - ModelBytes();
  return ModelBytes() * (options_.optimizer.momentum > 0 ? 2 : 1) + preconditioners / 5;
}

void ChainTrainer::Save(Writer& out) {
  out.Token("<Counts>")
      .Int(minibatches_)
      .Int(skipped_in_a_row_)
      .Int(examples_trained_)
      .Int(examples_skipped_);
  for (const ChainScore& score : {total_, interval_}) {
    out.Double(score.log_probability).Double(score.l2_term).Double(score.cross_entropy).Double(score.frames);
  }
  engine_.Export().Write(out);
  optimizer_.Save(out);
}

void ChainTrainer::Restore(Reader& in) {
  in.Expect("<Counts>");
  for (int* count : {&minibatches_, &skipped_in_a_row_, &examples_trained_, &examples_skipped_})
    *count = in.Count();
  for (ChainScore* score : {&total_, &interval_})
    *score = {in.Double(), in.Double(), in.Double(), in.Double()};
  engine_.Import(in);
  optimizer_.Restore(in);
}

Computation& ChainTrainer::Load(const ChainExample& minibatch) {
  PlanFor(minibatch);
  return runner_.Load(minibatch, Mode::kTraining, options_.apply_deriv_weights);
}

bool ChainTrainer::Step(Computation& computation) {
  runner_.Start(computation, Random(options_.srand, "dropout").For(minibatches_));
  const Random constraints = Random(options_.srand, "constraints").For(minibatches_++);
  if (!optimizer_.Step(computation, constraints, 1, [&] { return runner_.score().is_finite(); }))
    return false;
  computation.RecordStatistics();
  Record(runner_.score());
  return true;
}

void ChainTrainer::Record(const ChainScore& score) {
  ScaleBatchNormCounts(options_.batchnorm_stats_scale, engine_.network());
  total_ += score;
  interval_ += score;
}

bool ChainTrainer::BackstitchIsDue() const {
  const int interval = options_.backstitch_interval;
  return options_.backstitch_scale > 0 &&
         minibatches_ % interval == Random(options_.srand, "backstitch").Below(interval);
}

// Both passes have the same dropout masks. The score and the statistics are those of the first, whose
// parameters are the model's own.
bool ChainTrainer::Backstitch(const ChainExample& minibatch, Computation& computation) {
  const Random masks = Random(options_.srand, "dropout").For(minibatches_);
  const Random constraints = Random(options_.srand, "constraints").For(minibatches_++);
  const auto is_finite = [&] { return runner_.score().is_finite(); };
  runner_.Start(computation, masks);
  if (!optimizer_.StepBack(computation, options_.backstitch_scale, is_finite)) return false;
  const ChainScore score = runner_.score();
  computation.RecordStatistics();
  // The backward pass has used the inputs' place in the arena.
  Computation& again = Load(minibatch);
  runner_.Start(again, masks);
  if (!optimizer_.Step(again, constraints, 1 + options_.backstitch_scale, is_finite)) return false;
  Record(score);
  return true;
}

bool ChainTrainer::Train(const std::string& key, const ChainExample& minibatch) {
  constexpr int kMostSkippedInARow = 5;
  Computation* computation = InContext("minibatch '" + key + "'", [&] { return &Load(minibatch); });
  const int examples = minibatch.outputs[0].supervision.num_sequences;
  if (BackstitchIsDue() ? Backstitch(minibatch, *computation) : Step(*computation)) {
    examples_trained_ += examples;
    skipped_in_a_row_ = 0;
  } else {
    examples_skipped_ += examples;
    Warn("Skipping minibatch '{}': {}", key, WhyNotFinite(minibatch));
    if (++skipped_in_a_row_ == kMostSkippedInARow) {
      Fail("{} minibatches in a row were not finite; check the features, or lower the learning rate",
           kMostSkippedInARow);
    }
  }
  if (minibatches_ % options_.print_interval == 0 && interval_.frames > 0) {
    LogIntervalScore(interval_, runner_.has_xent(), minibatches_ - options_.print_interval, minibatches_ - 1);
    interval_ = {};
  }
  return skipped_in_a_row_ == 0;
}

const Network& ChainTrainer::Finish() {
  if (minibatches_ == 0) Fail("there were no examples to train on");
  if (examples_skipped_ > examples_trained_) {
    Fail(
        "{} of {} examples were in minibatches that were not finite; check the features, or lower the "
        "learning rate",
        examples_skipped_, examples_seen());
  }
  LogExampleCount(examples_trained_, examples_skipped_);
  LogTrainingScore(total_, runner_.has_xent());
  optimizer_.LogMaxChange();
  LogShareKept(optimizer_.MeanShareKept());
  return engine_.Export();
}

}  // namespace jebena

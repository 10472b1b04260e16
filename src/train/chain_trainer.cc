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
  options.AddFixed("store-component-stats", "true");
  options.AddFixed("backstitch-training-scale", "0");
  options.AddIgnored("backstitch-training-interval");
  IgnoreCompilerOptions(options);
}

ChainTrainer::ChainTrainer(Device& device, Network network, const Fst& den,
                           const ChainTrainerOptions& options)
    : options_(options),
      engine_(device, std::move(network)),
      runner_(engine_, den, options.chain),
      optimizer_(engine_, options.optimizer) {
  if (options.print_interval < 1) Fail("--print-interval must be at least 1");
  if (options.batchnorm_stats_scale <= 0 || options.batchnorm_stats_scale > 1) {
    Fail("--batchnorm-stats-scale must be above 0, and at most 1");
  }
  if (engine_.network().NumParameters() == 0) Fail("the network has no parameters to train");
  if (options.zero_component_stats) ResetStatistics(engine_.network());
}

Computation& ChainTrainer::Load(const ChainExample& minibatch) {
  return runner_.Load(minibatch, Mode::kTraining, options_.apply_deriv_weights);
}

bool ChainTrainer::Step(Computation& computation) {
  const ChainScore score = runner_.Evaluate(computation, Random(options_.srand, "dropout").For(minibatches_));
  const Random constraints = Random(options_.srand, "constraints").For(minibatches_++);
  if (!score.is_finite() || !optimizer_.Step(computation, constraints)) return false;
  computation.RecordStatistics();
  ScaleBatchNormCounts(options_.batchnorm_stats_scale, engine_.network());
  total_ += score;
  interval_ += score;
  return true;
}

void ChainTrainer::Train(const std::string& key, const ChainExample& minibatch) {
  constexpr int kMostSkippedInARow = 5;
  Computation* computation = InContext("minibatch '" + key + "'", [&] { return &Load(minibatch); });
  if (Step(*computation)) {
    skipped_in_a_row_ = 0;
  } else {
    ++skipped_;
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
}

const Network& ChainTrainer::Finish() {
  if (minibatches_ == 0) Fail("there were no examples to train on");
  if (2 * skipped_ > minibatches_) Fail("{} of {} minibatches were not finite", skipped_, minibatches_);
  if (skipped_ > 0) Warn("{} of {} minibatches were skipped", skipped_, minibatches_);
  LogTrainingScore(total_, runner_.has_xent());
  optimizer_.LogMaxChange();
  return engine_.Export();
}

}  // namespace jebena

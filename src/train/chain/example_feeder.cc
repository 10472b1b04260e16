#include "train/chain/example_feeder.h"

#include "base/log.h"
#include "model/edit.h"
#include "model/inference.h"
#include "train/chain/chain2.h"
#include "train/chain/score_log.h"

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

void ChainJobOptions::Register(Options& options) {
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

void ChainJobOptions::WriteWhatMatters(Writer& out) const {
  for (const float value : {chain.l2_regularize, chain.out_of_range_regularize, chain.leaky_hmm_coefficient,
                            chain.xent_regularize, optimizer.momentum, optimizer.max_param_change,
                            optimizer.l2_regularize_factor, batchnorm_stats_scale}) {
    out.Float(value);
  }
  out.Bool(apply_deriv_weights).Bool(zero_component_stats).Int(srand);
  if (backstitch_scale > 0) out.Float(backstitch_scale).Int(backstitch_interval);
  if (!optimizer.is_natural() || optimizer.weight_decay != 0)
    out.Token(optimizer.name)
        .Float(optimizer.beta1)
        .Float(optimizer.beta2)
        .Float(optimizer.epsilon)
        .Float(optimizer.weight_decay);
}

ExampleFeeder::ExampleFeeder(Device& device, Network network, const Fst& den, const ChainJobOptions& options)
    : options_(options),
      memory_limit_(MemoryLimit::For(device, options.max_memory)),
      criterion_(device, den, network.DimOf(Node::kOutput, "output"), options.chain),
      model_bytes_(network.NumParameters() * int64_t{sizeof(float)}) {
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
  if (options.backstitch_scale > 0 && !options.optimizer.is_natural())
    Fail("--backstitch-training-scale needs --optimizer=natural-gradient");
  if (model_bytes_ == 0) Fail("the network has no parameters to train");
  if (options.zero_component_stats) ResetStatistics(network);
  StartTrainer(device, std::move(network));
}

void ExampleFeeder::StartTrainer(Device& device, Network network) {
  trainer_.emplace(device, std::move(network), criterion_,
                   TrainerOptions{.optimizer = options_.optimizer,
                                  .takes_mean = false,
                                  .statistics_decay = options_.batchnorm_stats_scale});
  for (const std::string& output : criterion_.outputs()) trainer_->engine().graph().OutputNode(output);
  reach_ = ReachOf(trainer_->engine().graph());
  plans_.clear();
  layouts_.clear();
}

ChainBatch ExampleFeeder::Prepare(std::string key, ChainExample minibatch) {
  ChainBatch batch{std::move(key), std::move(minibatch)};
  InContext("minibatch '" + batch.key + "'", [&] {
    batch.request = RequestFor(reach_, batch.example, Mode::kTraining);
    batch.request.outputs = criterion_.outputs();
    batch.trellis = criterion_.TrellisOf(batch.example.outputs[0].supervision);
    auto plan = std::ranges::find(layouts_, batch.request, &Plan::request);
    if (plan == layouts_.end())
      plan = layouts_.insert(plan, MakePlan(trainer_->engine().graph(), batch.request));
    batch.inputs = InputsFor(*plan, batch.example);
  });
  return batch;
}

const ChainPlan& ExampleFeeder::PlanFor(const Request& request) {
  Engine& engine = trainer_->engine();
  if (const auto known = std::ranges::find(plans_, request, &ChainPlan::largest); known != plans_.end())
    return *known;
  const ChainPlan plan = PlanChainStep(engine.device(), engine.graph(), criterion_.denominator(), request,
                                       options_.optimizer, memory_limit_, fixed_bytes_);
  // The buffers beside the arena have grown, so earlier shapes must be planned again.
  if (plan.fixed() > fixed_bytes_) plans_.clear();
  fixed_bytes_ = plan.fixed();
  engine.LimitArena(plan.ArenaLimit(memory_limit_));
  // The arena keeps the size that the largest shape gave it.
  most_activations_ = std::max(most_activations_, plan.activations);
  replays_ =
      replays_ && plan.replay > 0 && fixed_bytes_ + most_activations_ + plan.replay <= memory_limit_.bytes;
  engine.device().AllowReplay(replays_);
  if (plan.peak() > peak_bytes_) Log("Plan: {}", ChainMemoryInWords(plan));
  peak_bytes_ = std::max(peak_bytes_, plan.peak());
  return plans_.emplace_back(plan);
}

int64_t ExampleFeeder::CheckpointBytes() {
  return model_bytes_ + Optimizer::BytesFor(trainer_->engine().graph(), options_.optimizer).saved;
}

void ExampleFeeder::Save(Writer& out) {
  out.Token("<Counts>")
      .Int(minibatches_)
      .Int(trainer_->skipped_in_a_row)
      .Int(examples_trained_)
      .Int(examples_skipped_);
  for (const Score& score : {total_, interval_}) {
    out.Double(score.log_probability).Double(score.l2_term).Double(score.cross_entropy).Double(score.frames);
  }
  trainer_->Export().Write(out);
  trainer_->optimizer().Save(out);
}

void ExampleFeeder::Restore(Reader& in) {
  in.Expect("<Counts>");
  int skipped_in_a_row = 0;
  for (int* count : {&minibatches_, &skipped_in_a_row, &examples_trained_, &examples_skipped_})
    *count = in.Count();
  for (Score* score : {&total_, &interval_}) *score = {in.Double(), in.Double(), in.Double(), in.Double()};
  Network saved = Network::Read(in);
  CheckSameStructure(trainer_->Export(), saved);
  StartTrainer(trainer_->engine().device(), std::move(saved));
  trainer_->skipped_in_a_row = skipped_in_a_row;
  trainer_->optimizer().Restore(in);
}

Computation& ExampleFeeder::Load(const ChainBatch& batch) {
  const ChainOutput& output = batch.example.outputs[0];
  Computation& computation = trainer_->Prepare(
      PlanFor(batch.request).largest,
      GraphTargets{&output.supervision,
                   options_.apply_deriv_weights ? output.deriv_weights : std::span<const float>(),
                   batch.trellis});
  SetInputs(batch.inputs, computation);
  return computation;
}

bool ExampleFeeder::BackstitchIsDue() const {
  const int interval = options_.backstitch_interval;
  return options_.backstitch_scale > 0 &&
         minibatches_ % interval == Random(options_.srand, "backstitch").Below(interval);
}

// In backstitch, both passes have the same dropout masks, and the score is that of the first.
bool ExampleFeeder::Step(const ChainBatch& batch, Computation& computation) {
  const bool back = BackstitchIsDue();
  const Random masks = Random(options_.srand, "dropout").For(minibatches_);
  Update update{.stretch = back ? -options_.backstitch_scale : 1,
                .random = Random(options_.srand, "constraints").For(minibatches_++)};
  const Score score = trainer_->Run(computation, masks, nullptr, back);
  if (!score.is_finite() || !trainer_->Step(update).is_finite) return false;
  update.stretch = 1 + options_.backstitch_scale;
  if (back && !(trainer_->Run(Load(batch), masks).is_finite() && trainer_->Step(update).is_finite))
    return false;
  total_ += score;
  interval_ += score;
  return true;
}

bool ExampleFeeder::Train(const ChainBatch& batch) {
  const ChainExample& minibatch = batch.example;
  const bool learned = InContext("minibatch '" + batch.key + "'", [&] { return Step(batch, Load(batch)); });
  (learned ? examples_trained_ : examples_skipped_) += minibatch.outputs[0].supervision.num_sequences;
  if (!learned) {
    Warn("Skipping minibatch '{}': {}", batch.key, WhyNotFinite(minibatch));
    if (trainer_->Skip())
      Fail("{} minibatches in a row were not finite; check the features, or lower the learning rate",
           Trainer::kMostSkippedInARow);
  }
  if (minibatches_ % options_.print_interval == 0 && interval_.frames > 0) {
    LogIntervalScore(interval_, options_.is_chain2 ? kChain2Output : "output", criterion_.has_xent(),
                     minibatches_ - options_.print_interval, minibatches_ - 1);
    interval_ = {};
  }
  return learned;
}

Network& ExampleFeeder::Finish() {
  if (minibatches_ == 0) Fail("there were no examples to train on");
  if (examples_skipped_ > examples_trained_) {
    Fail(
        "{} of {} examples were in minibatches that were not finite; check the features, or lower the "
        "learning rate",
        examples_skipped_, examples_seen());
  }
  LogExampleCount(examples_trained_, examples_skipped_);
  LogTrainingScore(total_, options_.is_chain2 ? kChain2Output : "output", criterion_.has_xent());
  LogShareKept(trainer_->optimizer().ReportLimits());
  return trainer_->Export();
}

}  // namespace jebena

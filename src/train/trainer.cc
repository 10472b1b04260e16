#include "train/trainer.h"

#include <array>

#include "model/edit.h"

namespace jebena {

void StartCriterion(Criterion& criterion, const Computation& computation) {
  std::array<Criterion::Output, 2> outputs;
  const int count = static_cast<int>(computation.plan().outputs.size());
  for (int i = 0; i < count; ++i)
    outputs.at(i) = {&computation.OutputShape(i).layout, computation.Output(i),
                     computation.OutputGradient(i)};
  computation.device().Timed("Criterion", [&] { criterion.Start(std::span(outputs).first(count)); });
}

Trainer::Trainer(Device& device, Network network, Criterion& criterion, const TrainerOptions& options)
    : options_(options),
      network_(std::move(network)),
      engine_(device, network_.Compile(options.cut_at)),
      criterion_(criterion),
      optimizer_(Optimizer::Make(engine_, options.optimizer)) {
  // What is learnt must not be rounded away when it is saved.
  for (Parameter* parameter : engine_.graph().parameters) parameter->int8 = false;
}

Network& Trainer::Export() {
  engine_.DownloadParameters();
  return network_;
}

Computation& Trainer::Prepare(Request request, Targets targets, const Plan* ready) {
  lap_ = {};
  criterion_.Load(std::move(targets));
  request.outputs = criterion_.outputs();
  return engine_.Prepare(request, ready);
}

Score Trainer::Run(Computation& computation, Random masks, Matrix* output, bool steps_back) {
  Device& device = engine_.device();
  const auto lap = [&] { return std::exchange(lap_, {}).Seconds(); };
  device.Repeat([&] {
    computation.Forward(masks);
    if (output != nullptr) *output = computation.Fetch(0);
  });
  seconds_ = {.forward = lap()};
  StartCriterion(criterion_, computation);

  // The score is asked for late where it can be, which saves a wait.
  std::optional<Score> score;
  const auto finish = [&] {
    device.Synchronize();
    if (!score) score = criterion_.Finish();
  };
  if (optimizer_->is_impressionable()) finish();
  seconds_.criterion = lap();
  if (computation.plan().request.mode == Mode::kTraining && (!score || score->is_finite())) {
    optimizer_->Accumulate(computation, steps_back);
    sequences_ += static_cast<int>(computation.plan().request.lengths.size());
    last_ = &computation;
  }
  finish();
  seconds_.backward = lap();
  return *score;
}

Trainer::Outcome Trainer::Step(Update update, double criterion_rate) {
  const auto [own_values, own_gradient] = criterion_.own_parameters();
  double scale = options_.takes_mean ? 1.0 / sequences_ : 1;
  Outcome outcome;
  if (options_.takes_mean || options_.max_grad_norm > 0 || !options_.optimizer.is_natural()) {
    double squares = optimizer_->gradients().SquaredNorm();
    for (const double value : own_gradient) squares += value * value;
    outcome.gradient_norm = scale * std::sqrt(squares);
    if (!std::isfinite(outcome.gradient_norm)) return {false};
    outcome.clipped = options_.max_grad_norm > 0 && outcome.gradient_norm > options_.max_grad_norm;
    if (outcome.clipped) scale *= options_.max_grad_norm / outcome.gradient_norm;
  }
  update.scale = static_cast<float>(scale);
  update.decay_weight = options_.takes_mean ? 1 : static_cast<float>(sequences_);
  engine_.device().Timed("Optimizer", [&] { outcome.is_finite = optimizer_->Step(update); });
  if (!outcome.is_finite) return outcome;
  for (size_t i = 0; i < own_values.size(); ++i)
    own_values[i] -= static_cast<float>(criterion_rate * scale) * own_gradient[i];
  // In backstitch, the statistics are those of the first pass, whose parameters are the model's own.
  if (options_.statistics_decay > 0 && update.stretch <= 1) {
    last_->RecordStatistics();
    ScaleBatchNormCounts(options_.statistics_decay, network_);
  }
  Forget();
  if (update.stretch > 0) skipped_in_a_row = 0;
  return outcome;
}

void Trainer::Forget() {
  optimizer_->Discard();
  std::ranges::fill(criterion_.own_parameters().gradient, 0);
  sequences_ = 0;
}

bool Trainer::Skip() {
  Forget();
  return ++skipped_in_a_row >= kMostSkippedInARow;
}

}  // namespace jebena

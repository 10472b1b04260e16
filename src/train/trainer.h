// Trains any network, by any criterion, with any optimiser. What the batches are is left to a feeder: for
// each piece of a batch it calls Prepare, sets the inputs and calls Run; and then it calls Step or Skip.
#pragma once

#include "base/progress.h"
#include "criteria/criterion.h"
#include "model/network.h"
#include "optim/optimizer.h"

namespace jebena {

struct TrainerOptions {
  OptimizerOptions optimizer;
  // Whether a batch's loss is the mean over its sequences, and not the sum.
  bool takes_mean = true;
  // For the gradients of the network and of the criterion together; 0 for none.
  float max_grad_norm = 0;
  // What the batch norms keep of their counts at each step. With 0, no statistics are recorded.
  float statistics_decay = 0.9F;
  std::string cut_at = {};  // See Network::Compile.
};

// Queues the criterion on the computation's outputs.
void StartCriterion(Criterion& criterion, const Computation& computation);

class Trainer {
 public:
  struct Outcome {
    bool is_finite = true;
    double gradient_norm = 0;  // Not measured of a sum for the natural gradient, unless it is to be clipped.
    bool clipped = false;
  };
  // Since the last Prepare. Waiting would stall a GPU, so its work counts where its results are needed.
  struct Seconds {
    double forward = 0, criterion = 0, backward = 0;
  };

  // The criterion must outlive it.
  Trainer(Device& device, Network network, Criterion& criterion, const TrainerOptions& options);

  Engine& engine() { return engine_; }
  Optimizer& optimizer() { return *optimizer_; }
  const Seconds& seconds() const { return seconds_; }
  // With its parameters up to date.
  Network& Export();

  // The request's outputs are the criterion's. Everything that allocates for a shape that repeats happens
  // here.
  Computation& Prepare(Request request, Targets targets, const Plan* ready = nullptr);
  // The forward pass and the criterion; in training also the backward pass, which adds to the batch's
  // gradient. Waits for the device. Unless it is null, `output` gets the first output.
  Score Run(Computation& computation, Random masks, Matrix* output = nullptr, bool steps_back = false);
  // Changes nothing if the gradient is not finite. The update's scale and decay weight are set here.
  Outcome Step(Update update, double criterion_rate = 0);
  // Forgets a batch that is not finite. Returns whether there have been too many in a row to go on.
  bool Skip();
  static constexpr int kMostSkippedInARow = 5;

  int skipped_in_a_row = 0;

 private:
  void Forget();

  TrainerOptions options_;
  Network network_;
  Engine engine_;
  Criterion& criterion_;
  std::unique_ptr<Optimizer> optimizer_;
  Computation* last_ = nullptr;
  int sequences_ = 0;  // Of the batch so far.
  Stopwatch lap_;
  Seconds seconds_;
};

}  // namespace jebena

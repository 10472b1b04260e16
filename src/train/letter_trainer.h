// The updates of a letter model, a batch at a time.
#pragma once

#include "letters/letter_model.h"
#include "train/batch_loader.h"
#include "train/tally.h"

namespace jebena {

// A batch's loss is the mean of its utterances' losses, each weighted as --onorm says. The gradients of the
// network and of ASG's transitions are clipped together.
class LetterTrainer {
 public:
  LetterTrainer(Device& device, LetterModel model, const StepOptions& options, int seed);

  void LimitArena(size_t floats) { engine_.LimitArena(floats); }

  // Skips a batch that is not finite, with a warning, and throws after several in a row. `between_pieces` is
  // called where the trainer may be saved, as it was before this batch.
  Tally Train(const Batch& batch, int update, Rates rates, FunctionRef<void()> between_pieces);
  Tally Evaluate(const Batch& batch);

  // Throws if a parameter is not finite.
  LetterModel Model();
  void SaveOptimizer(Writer& out) const;
  void RestoreOptimizer(Reader& in);

 private:
  struct Pass {
    Mode mode;
    int update = 0;
    Tally tally = {};
    std::string fault = {};  // Why it is not finite.
  };

  std::vector<Members> Pieces(const Batch& batch, Mode mode) const;
  // Adds to the pass and, in training, to the gradients.
  void RunPiece(const Batch& batch, const Members& piece, Pass& pass);
  float LossWeight(const Utterance& utterance, int frames);
  void CountErrors(const Utterance& utterance, ConstMatrixView scores, Tally& tally) const;
  void Update(Rates rates, Pass& pass);
  void Skip(const Batch& batch, Pass& pass);

  StepOptions options_;
  int seed_;
  Engine engine_;
  LetterModel model_;  // Without its network, which the engine has.
  GradientDescent descent_;
  bool has_batch_norm_;
  Matrix transition_gradient_;
  Computation* last_computation_ = nullptr;
  int skipped_in_a_row_ = 0;
};

}  // namespace jebena

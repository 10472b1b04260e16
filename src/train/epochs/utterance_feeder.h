// Feeds a Trainer batches of whole utterances or lines, in pieces, and tallies what it gets wrong.
#pragma once

#include "letters/letter_model.h"
#include "train/epochs/pieces.h"
#include "train/epochs/tally.h"
#include "train/trainer.h"

namespace jebena {

// A batch's loss is the mean of its utterances' losses, each weighted as --onorm says. The gradients of the
// network and of ASG's transitions are clipped together.
class UtteranceFeeder {
 public:
  UtteranceFeeder(Device& device, LetterModel model, const StepOptions& options, int seed,
                  const UtteranceOptions& data = {});

  void LimitArena(size_t floats) { trainer_.engine().LimitArena(floats); }
  void AllowReplay(bool allowed) { trainer_.engine().device().AllowReplay(allowed); }

  // For a GPU, does the host's work on a coming batch, which the GPU would otherwise wait for. Any thread may
  // call it, during a step too. No result changes.
  void MakeReady(Batch& batch, Mode mode) const;
  // Skips a batch that is not finite, with a warning, and throws after several in a row. `between_pieces` is
  // called where the trainer may be saved, as it was before this batch.
  Tally Train(const Batch& batch, int update, Rates rates, FunctionRef<void()> between_pieces);
  Tally Evaluate(const Batch& batch);

  // The network is only lent, since a copy of a pretrained one would take a gigabyte. No batch may be given
  // while the result lasts. Throws if a parameter is not finite.
  std::shared_ptr<const LetterModel> Model();
  void SaveOptimizer(Writer& out);
  void RestoreOptimizer(Reader& in);

 private:
  struct Visit {
    Mode mode;
    int update = 0;
    Tally tally = {};
    std::string fault = {};  // Why it is not finite.
  };

  void RunPieces(const Batch& batch, Visit& visit, FunctionRef<void()> between_pieces);
  // Adds to the visit and, in training, to the gradients.
  void RunPiece(const Batch& batch, const Piece& piece, Visit& visit);
  void CountErrors(const Utterance& utterance, ConstMatrixView scores, Tally& tally) const;
  void CountWrongGuesses(const Labels& wanted, std::span<const int> rows, Tally& tally) const;
  void Step(Rates rates, Visit& visit);
  void Skip(const Batch& batch, Visit& visit);

  StepOptions options_;
  int seed_, piece_size_;
  bool has_batch_norm_;
  std::string cut_at_;
  LetterModel model_;  // Without its network, which the trainer has.
  std::unique_ptr<Criterion> criterion_;
  Trainer trainer_;
  PieceMaker maker_{trainer_.engine(), model_, options_, piece_size_, has_batch_norm_};
  bool works_ahead_ = trainer_.engine().device().own_memory() && cut_at_.empty();
  std::optional<FrozenPart> frozen_;
};

}  // namespace jebena

// What the host makes of a batch before the device can start on it.
#pragma once

#include <deque>

#include "criteria/criterion.h"
#include "train/epochs/batch_loader.h"
#include "train/epochs/frozen_part.h"

namespace jebena {

// The utterances of each sequence of a piece: one, or those of a window of Whisper's.
using PieceMembers = std::vector<Members>;

// The part of a batch that goes through the network at once. All is by sequence, in the order of the request.
struct Piece {
  PieceMembers members;
  int key;  // Of its dropout masks.
  Request request = {};
  LabelTargets targets = {};
  std::vector<std::vector<int>> tokens = {};  // What Whisper's decoder is given.
  std::vector<ConstMatrixView> features = {};
  std::deque<Matrix> own_features = {};

  // If it has been made ahead: the plan, and in place of the features their rows as that has them.
  std::optional<Plan> plan = {};
  Matrix rows = {};
};

struct ReadyPieces {
  std::string fault;
  std::deque<Piece> pieces;
};

// Names the first utterance whose features are not finite, if any. A clipped ReLU could hide that from the
// loss.
std::string FaultOfFeatures(const Batch& batch);
// Among the plan's inputs.
int InputOfFeatures(const Plan& plan);

// Only Make with a frozen part calls the device; any thread may do the rest.
class PieceMaker {
 public:
  // The model may lack its network. Both it and the engine must outlive this.
  PieceMaker(const Engine& engine, const LetterModel& model, StepOptions options, int piece_size,
             bool has_batch_norm);

  std::vector<PieceMembers> Cut(const Batch& batch, Mode mode) const;
  // Of that cut. It may refer to the batch's features.
  Piece Make(const Batch& batch, std::span<const PieceMembers> cut, size_t index, Mode mode,
             FrozenPart* frozen) const;
  // All of them, with their plans.
  ReadyPieces MakeAhead(const Batch& batch, Mode mode) const;

 private:
  float LossWeight(const Utterance& utterance, int frames) const;
  void AddUtterances(const Batch& batch, FrozenPart* frozen, Piece& piece) const;
  void AddWindows(const Batch& batch, size_t windows_of_batch, Piece& piece) const;

  const Engine& engine_;
  const LetterModel& model_;
  StepOptions options_;
  int piece_size_;
  bool has_batch_norm_;
  int64_t halves_from_;  // The device's changes while a step runs.
};

}  // namespace jebena

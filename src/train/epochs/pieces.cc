#include "train/epochs/pieces.h"

#include <climits>

#include "engine/extent.h"
#include "train/epochs/windows.h"

namespace jebena {

std::string FaultOfFeatures(const Batch& batch) {
  for (size_t i = 0; i < batch.features.size(); ++i) {
    if (!AllFinite(batch.features[i].values()))
      return fmt::format("the features of '{}' are not finite", batch.utterances[i]->id);
  }
  return "";
}

int InputOfFeatures(const Plan& plan) {
  if (plan.inputs.size() != 1 + plan.request.own_lengths.size())
    Fail("a network over whole sequences must have one input");
  return plan.values[plan.inputs[0].value].has_indices ? 1 : 0;
}

PieceMaker::PieceMaker(const Engine& engine, const LetterModel& model, StepOptions options, int piece_size,
                       bool has_batch_norm)
    : engine_(engine),
      model_(model),
      options_(std::move(options)),
      piece_size_(piece_size),
      has_batch_norm_(has_batch_norm),
      halves_from_(engine.halves_from()) {}

std::vector<PieceMembers> PieceMaker::Cut(const Batch& batch, Mode mode) const {
  std::vector<PieceMembers> cut;
  if (model_.whisper) {
    const int at_once = WindowsAtOnce(engine_.device(), *model_.whisper, piece_size_);
    for (int i = 0; Members & window : PackWindows(batch, *model_.whisper, mode == Mode::kTraining))
      (i++ % at_once == 0 ? cut.emplace_back() : cut.back()).push_back(std::move(window));
    return cut;
  }
  std::vector<int> sizes;
  for (const Matrix& features : batch.features)
    sizes.push_back(SizeOf(features.rows(), model_.features.is_image() ? features.cols() : 0));
  for (Members& members :
       CutIntoPieces(sizes, has_batch_norm_ && mode == Mode::kTraining ? INT_MAX : piece_size_)) {
    // The largest image need not be the widest.
    std::ranges::stable_sort(members, std::greater(), [&](int i) { return batch.features[i].rows(); });
    cut.emplace_back();
    for (const int member : members) cut.back().push_back({member});
  }
  return cut;
}

float PieceMaker::LossWeight(const Utterance& utterance, int frames) const {
  if (options_.onorm == "none") return 1;
  const auto length =
      static_cast<float>(options_.onorm == "target" ? std::max<int64_t>(std::ssize(utterance.target), 1)
                                                    : OutputFrames(engine_.graph(), frames));
  return 1 / (options_.sqnorm ? std::sqrt(length) : length);
}

void PieceMaker::AddUtterances(const Batch& batch, FrozenPart* frozen, Piece& piece) const {
  for (const Members& alone : piece.members) {
    const Matrix& given = batch.features[alone[0]];
    const Matrix& features =
        frozen == nullptr ? given : piece.own_features.emplace_back(frozen->Output(given));
    const Utterance& utterance = *batch.utterances[alone[0]];
    piece.features.push_back(features);
    piece.request.lengths.push_back(features.rows());
    if (model_.features.is_image()) piece.request.heights.push_back(features.cols());
    piece.targets.labels.push_back(utterance.target);
    piece.targets.weights.push_back(LossWeight(utterance, features.rows()));
  }
}

// The weight makes the batch's loss the mean over its tokens.
void PieceMaker::AddWindows(const Batch& batch, size_t windows_of_batch, Piece& piece) const {
  const WhisperSetup& setup = *model_.whisper;
  size_t tokens = windows_of_batch * setup.Prompt().size();
  for (const Utterance* utterance : batch.utterances) tokens += utterance->target.size();
  // The criterion knows sequences in the order of their rows.
  std::ranges::stable_sort(piece.members, std::greater(), [&](const Members& window) {
    size_t length = 0;
    for (const int member : window) length += batch.utterances[member]->target.size();
    return length;
  });
  std::vector<int> lengths;
  for (const Members& members : piece.members) {
    WhisperWindow window(batch, members, setup);
    lengths.push_back(static_cast<int>(window.given.size()));
    piece.features.push_back(piece.own_features.emplace_back(std::move(window.features)));
    piece.tokens.push_back(std::move(window.given));
    piece.targets.labels.push_back(std::move(window.wanted));
    piece.targets.weights.push_back(static_cast<float>(windows_of_batch) / static_cast<float>(tokens));
  }
  piece.request = WindowRequest(piece.request.mode, setup, lengths);
}

Piece PieceMaker::Make(const Batch& batch, std::span<const PieceMembers> cut, size_t index, Mode mode,
                       FrozenPart* frozen) const {
  Piece piece{cut[index], cut[index][0][0], WholeSequences(mode, {})};
  size_t sequences = 0;
  for (const PieceMembers& members : cut) sequences += members.size();
  model_.whisper ? AddWindows(batch, sequences, piece) : AddUtterances(batch, frozen, piece);
  return piece;
}

ReadyPieces PieceMaker::MakeAhead(const Batch& batch, Mode mode) const {
  ReadyPieces ready{FaultOfFeatures(batch), {}};
  const std::vector<PieceMembers> cut = Cut(batch, mode);
  for (size_t i = 0; i < cut.size() && ready.fault.empty(); ++i) {
    Piece& piece = ready.pieces.emplace_back(Make(batch, cut, i, mode, nullptr));
    const Plan& plan = piece.plan.emplace(MakePlan(engine_.graph(), piece.request, halves_from_));
    const Shape& shape = plan.values[plan.inputs[InputOfFeatures(plan)].value];
    piece.rows = Matrix(shape.rows(), shape.cols);
    InterleaveSequences(shape, std::exchange(piece.features, {}), piece.rows);
    piece.own_features.clear();
  }
  return ready;
}

}  // namespace jebena

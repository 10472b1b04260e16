#include "train/letter_trainer.h"

#include <malloc.h>

#include <climits>

#include "base/log.h"
#include "base/progress.h"
#include "criteria/criteria.h"
#include "decoder/word_errors.h"
#include "nnet/edit.h"
#include "nnet/sequences.h"

namespace jebena {
namespace {

constexpr const char* kRateAdvice = "lower --learning-rate, or clip with --max-grad-norm";

bool AllFinite(const Matrix& matrix) {
  return std::ranges::all_of(matrix.values(), [](float x) { return std::isfinite(x); });
}

// A clipped ReLU could hide these from the loss.
std::string FaultOfFeatures(const Batch& batch) {
  for (size_t i = 0; i < batch.features.size(); ++i) {
    if (AllFinite(batch.features[i])) continue;
    return fmt::format("the features of '{}' are not finite", batch.utterances[i]->id);
  }
  return "";
}

// Every batch of images makes its tables anew, and fresh pages for them would take a tenth of the time.
void KeepFreedMemory() {
#ifdef M_TRIM_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

// Adds the time since the last lap to `seconds`. Waiting here would stall a GPU, so its work counts where its
// results are needed.
void Lap(Stopwatch& watch, double& seconds) { seconds += std::exchange(watch, Stopwatch()).Seconds(); }

}  // namespace

LetterTrainer::LetterTrainer(Device& device, LetterModel model, const StepOptions& options, int seed)
    : options_(options),
      seed_(seed),
      engine_(device, std::exchange(model.network, {})),
      model_(std::move(model)),
      descent_(engine_, options.descent),
      has_batch_norm_(HasBatchNorm(engine_.network())) {
  if (model_.features.is_image()) KeepFreedMemory();
}

std::vector<Members> LetterTrainer::Pieces(const Batch& batch, Mode mode) const {
  const bool images = model_.features.is_image();
  std::vector<int> sizes;
  for (const Matrix& features : batch.features)
    sizes.push_back(SizeOf(features.rows(), images ? features.cols() : 0));
  const int most = images ? options_.piece_pixels : options_.piece_frames;
  std::vector<Members> pieces =
      CutIntoPieces(sizes, has_batch_norm_ && mode == Mode::kTraining ? INT_MAX : most);
  // The largest image need not be the widest.
  for (Members& piece : pieces)
    std::ranges::stable_sort(piece, std::greater(), [&](int i) { return batch.features[i].rows(); });
  return pieces;
}

float LetterTrainer::LossWeight(const Utterance& utterance, int frames) {
  if (options_.onorm == "none") return 1;
  const auto length =
      static_cast<float>(options_.onorm == "target" ? std::max<int64_t>(std::ssize(utterance.target), 1)
                                                    : OutputFrames(engine_.network(), frames));
  return 1 / (options_.sqnorm ? std::sqrt(length) : length);
}

void LetterTrainer::CountErrors(const Utterance& utterance, ConstMatrixView scores, Tally& tally) const {
  const Alphabet& alphabet = model_.alphabet;
  const auto names = [&](const Labels& labels) {
    std::vector<std::string> tokens;
    for (const int token : alphabet.Tokens(labels)) tokens.push_back(alphabet.Name(token));
    return tokens;
  };
  WordErrors errors;
  errors.Add(names(utterance.target),
             names(alphabet.is_asg() ? AsgBestPath(scores, model_.transitions) : CtcBestPath(scores)));
  tally.tokens += static_cast<double>(errors.words);
  tally.token_errors += static_cast<double>(errors.total());
}

void LetterTrainer::RunPiece(const Batch& batch, const Members& piece, Pass& pass) {
  Device& device = engine_.device();
  Tally& tally = pass.tally;
  const bool training = pass.mode == Mode::kTraining;
  Stopwatch watch;
  std::vector<int> frames;
  std::vector<ConstMatrixView> inputs;
  std::vector<Labels> targets;
  std::vector<float> weights;
  for (const int member : piece) {
    inputs.push_back(batch.features[member]);
    frames.push_back(inputs.back().rows());
    targets.push_back(batch.utterances[member]->target);
    weights.push_back(LossWeight(*batch.utterances[member], frames.back()));
  }
  Computation& computation = engine_.Prepare(RequestFor(engine_.network(), pass.mode, inputs));
  SetInput(device, computation, inputs);
  computation.Forward(Random(seed_, "dropout").For(pass.update).For(piece[0]));
  Lap(watch, tally.forward);

  const Matrix output = StartGettingOutput(device, computation);
  const LabelledBatch labelled{computation.Output(0), OutputLayout(computation), targets, weights};
  const MatrixView gradient = training ? computation.OutputGradient(0) : MatrixView();
  const auto asg = training && pass.update < options_.linseg_updates ? EvenSegmentationLoss : AsgLoss;
  const std::vector<double> losses =
      model_.alphabet.is_asg() ? asg(device, labelled, model_.transitions, gradient, transition_gradient_)
                               : CtcLoss(device, labelled, gradient);
  const std::vector<Matrix> scores = SplitOutput(computation, output);
  for (size_t i = 0; i < piece.size(); ++i) {
    const Utterance& utterance = *batch.utterances[piece[i]];
    if (std::isfinite(losses[i])) {
      CountErrors(utterance, scores[i], tally);
    } else if (pass.fault.empty()) {
      pass.fault = fmt::format("the loss of '{}' is not finite", utterance.id);
    }
    tally += {.utterances = 1,
              .audio_seconds = utterance.seconds,
              .frames = static_cast<double>(frames[i]),
              .labels = static_cast<double>(targets[i].size()),
              .longest_target = static_cast<double>(targets[i].size()),
              .loss = weights[i] * losses[i]};
  }
  Lap(watch, tally.criterion);

  if (training && pass.fault.empty()) descent_.Accumulate(computation);
  last_computation_ = &computation;
  Lap(watch, tally.backward);
}

void LetterTrainer::Update(Rates rates, Pass& pass) {
  Stopwatch watch;
  double squares = descent_.SquaredNorm();
  for (const double value : transition_gradient_.values()) squares += value * value;
  double scale = 1 / pass.tally.utterances;
  const double norm = scale * std::sqrt(squares);
  if (!std::isfinite(norm)) {
    pass.fault = "its gradient is not finite";
    return;
  }
  pass.tally.gradient_norms = norm;
  if (options_.max_grad_norm > 0 && norm > options_.max_grad_norm) {
    scale *= options_.max_grad_norm / norm;
    pass.tally.clipped_batches = 1;
  }
  if (has_batch_norm_) {
    constexpr float kStatisticsDecay = 0.9F;
    last_computation_->RecordStatistics();
    ScaleBatchNormCounts(kStatisticsDecay, engine_.network());
  }
  descent_.Step(static_cast<float>(rates.network), static_cast<float>(scale));
  for (size_t i = 0; i < model_.transitions.values().size(); ++i) {
    model_.transitions.data()[i] -=
        static_cast<float>(rates.transitions * scale) * transition_gradient_.data()[i];
  }
  skipped_in_a_row_ = 0;
  Lap(watch, pass.tally.updating);
}

void LetterTrainer::Skip(const Batch& batch, Pass& pass) {
  constexpr int kMostSkippedInARow = 5;
  descent_.Discard();
  pass.tally = {.skipped_utterances = static_cast<double>(batch.utterances.size()),
                .forward = pass.tally.forward,
                .criterion = pass.tally.criterion,
                .backward = pass.tally.backward};
  Warn("Skipping the batch of update {}: {}", pass.update + 1, pass.fault);
  if (++skipped_in_a_row_ >= kMostSkippedInARow) {
    Fail("{} batches in a row were not finite; unless the warnings blame the features, {}", skipped_in_a_row_,
         kRateAdvice);
  }
}

Tally LetterTrainer::Train(const Batch& batch, int update, Rates rates, FunctionRef<void()> between_pieces) {
  Pass pass{.mode = Mode::kTraining, .update = update, .fault = FaultOfFeatures(batch)};
  transition_gradient_ = Matrix(model_.transitions.rows(), model_.transitions.cols());
  Progress progress("utterances of this batch", std::ssize(batch.utterances));
  for (const Members& piece : Pieces(batch, pass.mode)) {
    between_pieces();
    if (pass.fault.empty()) RunPiece(batch, piece, pass);
    progress.Advance(std::ssize(piece));
  }
  if (pass.fault.empty()) Update(rates, pass);
  if (!pass.fault.empty()) Skip(batch, pass);
  pass.tally.batches = 1;
  return pass.tally;
}

Tally LetterTrainer::Evaluate(const Batch& batch) {
  if (const std::string fault = FaultOfFeatures(batch); !fault.empty()) Fail("in the dev data, {}", fault);
  Pass pass{Mode::kInference};
  for (const Members& piece : Pieces(batch, pass.mode)) RunPiece(batch, piece, pass);
  if (!pass.fault.empty()) Warn("In the dev data, {}", pass.fault);
  pass.tally.batches = 1;
  return pass.tally;
}

LetterModel LetterTrainer::Model() {
  LetterModel model = model_;
  model.network = engine_.Export();
  bool finite = AllFinite(model.transitions);
  for (const NamedComponent& entry : model.network.components) {
    if (const Matrix* parameters = ParametersOf(entry.component)) finite = finite && AllFinite(*parameters);
  }
  if (!finite) Fail("the model's parameters are no longer finite, so it is not saved; {}", kRateAdvice);
  return model;
}

void LetterTrainer::SaveOptimizer(Writer& out) const {
  descent_.Save(out.Token("<SkippedInARow>").Int(skipped_in_a_row_));
}

void LetterTrainer::RestoreOptimizer(Reader& in) {
  in.Expect("<SkippedInARow>");
  skipped_in_a_row_ = in.Count();
  descent_.Restore(in);
}

}  // namespace jebena

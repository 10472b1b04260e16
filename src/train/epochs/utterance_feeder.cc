#include "train/epochs/utterance_feeder.h"

#include <malloc.h>

#include "base/log.h"
#include "base/progress.h"
#include "criteria/labels.h"
#include "decoder/word_errors.h"
#include "model/edit.h"

namespace jebena {
namespace {

constexpr const char* kRateAdvice = "lower --learning-rate, or clip with --max-grad-norm";

std::string FaultOf(const Batch& batch) { return batch.ready ? batch.ready->fault : FaultOfFeatures(batch); }

// Every batch of images makes its tables anew, and fresh pages for them would take a tenth of the time. A GPU
// would wait for those of its inputs.
void KeepFreedMemory() {
#ifdef M_TRIM_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

}  // namespace

UtteranceFeeder::UtteranceFeeder(Device& device, LetterModel model, const StepOptions& options, int seed,
                                 const UtteranceOptions& data)
    : options_(options),
      seed_(seed),
      piece_size_(options.PieceSize(device, model)),
      has_batch_norm_(model.network.HasBatchNorm()),
      cut_at_(FrozenPart::LastNode(model, data)),
      model_(std::move(model)),
      criterion_(model_.whisper             ? MakeCrossEntropy(device)
                 : model_.alphabet.is_asg() ? MakeAsg(device, model_.transitions)
                                            : MakeCtc(device)),
      trainer_(device, std::exchange(model_.network, {}), *criterion_,
               {.optimizer = options.optimizer,
                .max_grad_norm = options.max_grad_norm,
                .statistics_decay = has_batch_norm_ ? 0.9F : 0,
                .cut_at = cut_at_}) {
  if (!cut_at_.empty()) frozen_.emplace(trainer_.engine(), model_, data);
  if (model_.features.is_image() || device.own_memory()) KeepFreedMemory();
#ifdef M_TRIM_THRESHOLD
  malloc_trim(0);  // Reading a model leaves holes in the heap that no step would use.
#endif
}

// On a CPU it would gain no time, and take memory.
void UtteranceFeeder::MakeReady(Batch& batch, Mode mode) const {
  if (works_ahead_) batch.ready = std::make_shared<ReadyPieces>(maker_.MakeAhead(batch, mode));
}

void UtteranceFeeder::CountErrors(const Utterance& utterance, ConstMatrixView scores, Tally& tally) const {
  const Alphabet& alphabet = model_.alphabet;
  const auto names = [&](const Labels& labels) {
    std::vector<std::string> tokens;
    for (const int token : alphabet.Tokens(labels)) tokens.push_back(alphabet.Name(token));
    return tokens;
  };
  WordErrors errors;
  errors.Add(names(utterance.target), names(BestLabels(scores, model_.transitions)));
  tally.tokens += static_cast<double>(errors.words);
  tally.token_errors += static_cast<double>(errors.total());
}

// Each token of the text, and the end, is guessed from the right ones before it.
void UtteranceFeeder::CountWrongGuesses(const Labels& wanted, std::span<const int> rows, Tally& tally) const {
  for (size_t t = model_.whisper->Prompt().size() - 1; t < wanted.size(); ++t) {
    ++tally.tokens;
    tally.token_errors += static_cast<int>(criterion_->guesses()[rows[t]]) != wanted[t];
  }
}

void UtteranceFeeder::RunPiece(const Batch& batch, const Piece& piece, Visit& visit) {
  LabelTargets targets = piece.targets;
  targets.evenly = visit.mode == Mode::kTraining && visit.update < options_.linseg_updates;
  Computation& computation =
      trainer_.Prepare(piece.request, std::move(targets), piece.plan ? &*piece.plan : nullptr);
  const int input = InputOfFeatures(computation.plan());
  piece.plan ? computation.device().Upload(piece.rows, computation.Input(input))
             : computation.SetSequences(input, piece.features);
  std::vector<std::vector<int>> token_rows;
  if (model_.whisper) token_rows = computation.InputShape(1 - input).RowsBySequence();
  for (size_t n = 0; n < token_rows.size(); ++n) {
    for (size_t t = 0; t < token_rows[n].size(); ++t)
      computation.Indices(1 - input)[token_rows[n][t]] = piece.tokens[n][t];
  }
  Matrix output;
  trainer_.Run(computation, Random(seed_, "dropout").For(visit.update).For(piece.key),
               model_.whisper ? nullptr : &output);

  const Stopwatch counting;
  const std::vector<Matrix> scores = model_.whisper ? std::vector<Matrix>() : computation.Split(0, output);
  for (size_t n = 0; n < piece.members.size(); ++n) {
    const Utterance& first = *batch.utterances[piece.members[n][0]];
    const double loss = criterion_->losses()[n];
    visit.tally.loss += model_.whisper ? loss : piece.targets.weights[n] * loss;
    if (std::isfinite(loss)) {
      model_.whisper ? CountWrongGuesses(piece.targets.labels[n], token_rows[n], visit.tally)
                     : CountErrors(first, scores[n], visit.tally);
    } else if (visit.fault.empty()) {
      visit.fault =
          fmt::format("the loss of {}'{}' is not finite", model_.whisper ? "the window with " : "", first.id);
    }
    for (const int member : piece.members[n]) {
      const auto labels = static_cast<double>(batch.utterances[member]->target.size());
      visit.tally += {.utterances = 1,
                      .audio_seconds = batch.utterances[member]->seconds,
                      .frames = static_cast<double>(batch.features[member].rows()),
                      .labels = labels,
                      .longest_target = labels};
    }
  }
  const auto [forward, criterion, backward] = trainer_.seconds();
  visit.tally += {.forward = forward, .criterion = criterion + counting.Seconds(), .backward = backward};
}

void UtteranceFeeder::RunPieces(const Batch& batch, Visit& visit, FunctionRef<void()> between_pieces) {
  const std::vector<PieceMembers> cut = maker_.Cut(batch, visit.mode);
  Progress progress("utterances of this batch", std::ssize(batch.utterances));
  for (size_t i = 0; i < cut.size(); ++i) {
    between_pieces();
    if (visit.mode == Mode::kTraining && !visit.fault.empty()) continue;
    batch.ready
        ? RunPiece(batch, batch.ready->pieces[i], visit)
        : RunPiece(batch, maker_.Make(batch, cut, i, visit.mode, frozen_ ? &*frozen_ : nullptr), visit);
    for (const Members& members : cut[i]) progress.Advance(std::ssize(members));
  }
}

void UtteranceFeeder::Step(Rates rates, Visit& visit) {
  const Stopwatch watch;
  const Trainer::Outcome outcome = trainer_.Step(
      {.rate = static_cast<float>(rates.network), .random = Random(seed_, "constraints").For(visit.update)},
      rates.transitions);
  if (!outcome.is_finite) visit.fault = "its gradient is not finite";
  visit.tally.gradient_norms = outcome.gradient_norm;
  visit.tally.clipped_batches = outcome.clipped ? 1 : 0;
  visit.tally.updating += watch.Seconds();
}

void UtteranceFeeder::Skip(const Batch& batch, Visit& visit) {
  visit.tally = {.skipped_utterances = static_cast<double>(batch.utterances.size()),
                 .forward = visit.tally.forward,
                 .criterion = visit.tally.criterion,
                 .backward = visit.tally.backward};
  Warn("Skipping the batch of update {}: {}", visit.update + 1, visit.fault);
  if (trainer_.Skip())
    Fail("{} batches in a row were not finite; unless the warnings blame the features, {}",
         trainer_.skipped_in_a_row, kRateAdvice);
}

Tally UtteranceFeeder::Train(const Batch& batch, int update, Rates rates,
                             FunctionRef<void()> between_pieces) {
  Visit visit{.mode = Mode::kTraining, .update = update, .fault = FaultOf(batch)};
  RunPieces(batch, visit, between_pieces);
  if (visit.fault.empty()) Step(rates, visit);
  if (!visit.fault.empty()) Skip(batch, visit);
  visit.tally.batches = 1;
  return visit.tally;
}

Tally UtteranceFeeder::Evaluate(const Batch& batch) {
  if (const std::string fault = FaultOf(batch); !fault.empty()) Fail("in the dev data, {}", fault);
  Visit visit{Mode::kInference};
  RunPieces(batch, visit, [] {});
  if (!visit.fault.empty()) Warn("In the dev data, {}", visit.fault);
  visit.tally.batches = 1;
  return visit.tally;
}

std::shared_ptr<const LetterModel> UtteranceFeeder::Model() {
  Network& network = trainer_.Export();
  bool finite = AllFinite(model_.transitions.values());
  for (const Parameter* parameter : trainer_.engine().graph().parameters)
    finite = finite && AllFinite(parameter->values.values());
  if (!finite) Fail("the model's parameters are no longer finite, so it is not saved; {}", kRateAdvice);
  std::swap(model_.network, network);
  return {&model_, [&network](LetterModel* lent) { std::swap(lent->network, network); }};
}

void UtteranceFeeder::SaveOptimizer(Writer& out) {
  trainer_.optimizer().Save(out.Token("<SkippedInARow>").Int(trainer_.skipped_in_a_row));
}

void UtteranceFeeder::RestoreOptimizer(Reader& in) {
  in.Expect("<SkippedInARow>");
  trainer_.skipped_in_a_row = in.Count();
  trainer_.optimizer().Restore(in);
}

}  // namespace jebena

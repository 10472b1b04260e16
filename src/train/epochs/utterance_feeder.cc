#include "train/epochs/utterance_feeder.h"

#include <malloc.h>

#include <climits>

#include "base/log.h"
#include "base/progress.h"
#include "criteria/labels.h"
#include "decoder/word_errors.h"
#include "model/edit.h"
#include "train/epochs/windows.h"

namespace jebena {
namespace {

constexpr const char* kRateAdvice = "lower --learning-rate, or clip with --max-grad-norm";

// A clipped ReLU could hide these from the loss.
std::string FaultOfFeatures(Device& device, const Batch& batch) {
  std::vector<char> finite(batch.features.size());
  device.RunOnHost(static_cast<int>(finite.size()),
                   [&](int i) { finite[i] = AllFinite(batch.features[i].values()); });
  const size_t first = std::ranges::find(finite, false) - finite.begin();
  return first == finite.size()
             ? ""
             : fmt::format("the features of '{}' are not finite", batch.utterances[first]->id);
}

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

std::vector<Members> UtteranceFeeder::Pieces(const Batch& batch, Mode mode) const {
  if (model_.whisper) return PackWindows(batch, *model_.whisper, mode == Mode::kTraining);
  const bool images = model_.features.is_image();
  std::vector<int> sizes;
  for (const Matrix& features : batch.features)
    sizes.push_back(SizeOf(features.rows(), images ? features.cols() : 0));
  std::vector<Members> pieces =
      CutIntoPieces(sizes, has_batch_norm_ && mode == Mode::kTraining ? INT_MAX : piece_size_);
  // The largest image need not be the widest.
  for (Members& piece : pieces)
    std::ranges::stable_sort(piece, std::greater(), [&](int i) { return batch.features[i].rows(); });
  return pieces;
}

float UtteranceFeeder::LossWeight(const Utterance& utterance, int frames) {
  if (options_.onorm == "none") return 1;
  const auto length =
      static_cast<float>(options_.onorm == "target" ? std::max<int64_t>(std::ssize(utterance.target), 1)
                                                    : OutputFrames(trainer_.engine().graph(), frames));
  return 1 / (options_.sqnorm ? std::sqrt(length) : length);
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

void UtteranceFeeder::RunPiece(const Batch& batch, const Members& piece, Visit& visit) {
  std::deque<Matrix> encoded;
  std::vector<ConstMatrixView> inputs;
  Request request = WholeSequences(visit.mode, {});
  LabelTargets targets{.labels = {},
                       .weights = {},
                       .evenly = visit.mode == Mode::kTraining && visit.update < options_.linseg_updates};
  for (const int member : piece) {
    const ConstMatrixView features = inputs.emplace_back(
        frozen_ ? encoded.emplace_back(frozen_->Output(batch.features[member])) : batch.features[member]);
    request.lengths.push_back(features.rows());
    if (model_.features.is_image()) request.heights.push_back(features.cols());
    targets.labels.push_back(batch.utterances[member]->target);
    targets.weights.push_back(LossWeight(*batch.utterances[member], features.rows()));
  }
  Computation& computation = trainer_.Prepare(request, targets);
  if (computation.plan().inputs.size() != 1) Fail("a network over whole sequences must have one input");
  computation.SetSequences(0, inputs);
  Matrix output;
  trainer_.Run(computation, Random(seed_, "dropout").For(visit.update).For(piece[0]), &output);

  const Stopwatch counting;
  const std::vector<Matrix> scores = computation.Split(0, output);
  for (size_t i = 0; i < piece.size(); ++i) {
    const Utterance& utterance = *batch.utterances[piece[i]];
    const double loss = criterion_->losses()[i];
    if (std::isfinite(loss)) {
      CountErrors(utterance, scores[i], visit.tally);
    } else if (visit.fault.empty()) {
      visit.fault = fmt::format("the loss of '{}' is not finite", utterance.id);
    }
    const auto labels = static_cast<double>(utterance.target.size());
    visit.tally += {.utterances = 1,
                    .audio_seconds = utterance.seconds,
                    .frames = static_cast<double>(batch.features[piece[i]].rows()),
                    .labels = labels,
                    .longest_target = labels,
                    .loss = targets.weights[i] * loss};
  }
  const auto [forward, criterion, backward] = trainer_.seconds();
  visit.tally += {.forward = forward, .criterion = criterion + counting.Seconds(), .backward = backward};
}

void UtteranceFeeder::RunWindows(const Batch& batch, std::span<const Members> piece, float weight,
                                 Visit& visit) {
  const WhisperSetup& setup = *model_.whisper;
  std::vector<WhisperWindow> windows(piece.size());
  trainer_.engine().device().RunOnHost(static_cast<int>(piece.size()), [&](int n) {
    windows[n] = {batch, piece[n], setup};
  });
  // The criterion knows sequences in the order of their rows.
  std::ranges::stable_sort(windows, std::greater(), [](const WhisperWindow& w) { return w.given.size(); });
  std::vector<int> tokens;
  std::vector<ConstMatrixView> features;
  LabelTargets targets{{}, std::vector(windows.size(), weight)};
  for (const WhisperWindow& window : windows) {
    tokens.push_back(static_cast<int>(window.given.size()));
    features.push_back(window.features);
    targets.labels.push_back(window.wanted);
  }
  Computation& computation = trainer_.Prepare(WindowRequest(visit.mode, setup, tokens), std::move(targets));
  const int of_tokens = computation.plan().inputs[0].name == kTokensInput ? 0 : 1;
  computation.SetSequences(1 - of_tokens, features);
  const std::vector<std::vector<int>> rows = computation.InputShape(of_tokens).RowsBySequence();
  for (size_t n = 0; n < windows.size(); ++n) {
    for (int t = 0; t < tokens[n]; ++t) computation.Indices(of_tokens)[rows[n][t]] = windows[n].given[t];
  }
  trainer_.Run(computation, Random(seed_, "dropout").For(visit.update).For(piece[0][0]));

  const auto [forward, criterion, backward] = trainer_.seconds();
  visit.tally += {.forward = forward, .criterion = criterion, .backward = backward};
  for (size_t n = 0; n < windows.size(); ++n) {
    const Members& members = *windows[n].members;
    const double loss = criterion_->losses()[n];
    if (!std::isfinite(loss))
      visit.fault =
          fmt::format("the loss of the window with '{}' is not finite", batch.utterances[members[0]]->id);
    visit.tally.loss += loss;
    // Each token of the text, and the end, is guessed from the right ones before it.
    for (int t = static_cast<int>(setup.Prompt().size()) - 1; t < tokens[n]; ++t) {
      ++visit.tally.tokens;
      visit.tally.token_errors += static_cast<int>(criterion_->guesses()[rows[n][t]]) != windows[n].wanted[t];
    }
    for (const int member : members) {
      const auto labels = static_cast<double>(batch.utterances[member]->target.size());
      visit.tally += {.utterances = 1,
                      .audio_seconds = batch.utterances[member]->seconds,
                      .frames = static_cast<double>(batch.features[member].rows()),
                      .labels = labels,
                      .longest_target = labels};
    }
  }
}

void UtteranceFeeder::RunPieces(const Batch& batch, Visit& visit, FunctionRef<void()> between_pieces) {
  const std::vector<Members> pieces = Pieces(batch, visit.mode);
  size_t tokens = model_.whisper ? pieces.size() * model_.whisper->Prompt().size() : 1;
  for (const Utterance* utterance : batch.utterances) tokens += utterance->target.size();
  const size_t at_once =
      model_.whisper ? WindowsAtOnce(trainer_.engine().device(), *model_.whisper, piece_size_) : 1;
  Progress progress("utterances of this batch", std::ssize(batch.utterances));
  for (size_t first = 0; first < pieces.size(); first += at_once) {
    between_pieces();
    if (visit.mode == Mode::kTraining && !visit.fault.empty()) continue;
    const auto some = std::span(pieces).subspan(first, std::min(at_once, pieces.size() - first));
    model_.whisper
        ? RunWindows(batch, some, static_cast<float>(pieces.size()) / static_cast<float>(tokens), visit)
        : RunPiece(batch, some[0], visit);
    for (const Members& piece : some) progress.Advance(std::ssize(piece));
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
  Visit visit{
      .mode = Mode::kTraining, .update = update, .fault = FaultOfFeatures(trainer_.engine().device(), batch)};
  RunPieces(batch, visit, between_pieces);
  if (visit.fault.empty()) Step(rates, visit);
  if (!visit.fault.empty()) Skip(batch, visit);
  visit.tally.batches = 1;
  return visit.tally;
}

Tally UtteranceFeeder::Evaluate(const Batch& batch) {
  if (const std::string fault = FaultOfFeatures(trainer_.engine().device(), batch); !fault.empty())
    Fail("in the dev data, {}", fault);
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

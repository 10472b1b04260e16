#include "chain/make_examples.h"

#include <algorithm>
#include <cstdlib>

#include <cmath>

#include "base/log.h"
#include "chain/untimed.h"

namespace jebena {
namespace {

void CheckFinite(const StoredMatrix& features) {
  const Matrix* full = features.full();
  if (!full) return;
  const auto bad = std::ranges::find_if(full->values(), [](float x) { return !std::isfinite(x); });
  if (bad != full->values().end())
    Fail("frame {} has a feature that is not finite", (bad - full->values().begin()) / full->cols());
}

}  // namespace

void ExampleOptions::Register(Options& options) {
  options.Add("num-frames", &num_frames,
              "Input frames in a chunk, without context: a main length and others to fit the ends "
              "(140,100,60), or -1 for whole utterances");
  options.Add("num-frames-overlap", &num_frames_overlap,
              "Frames that chunks of the main length should share");
  options.Add("frame-subsampling-factor", &frame_subsampling_factor, "Input frames per frame of supervision");
  options.Add("left-context", &left_context, "Input frames added before each chunk");
  options.Add("right-context", &right_context, "Input frames added after each chunk");
  options.Add("left-context-initial", &left_context_initial, "For an utterance's first chunk, unless -1");
  options.Add("right-context-final", &right_context_final, "For an utterance's last chunk, unless -1");
  options.Add("online-ivector-period", &online_ivector_period, "Input frames per i-vector");
  options.Add("length-tolerance", &length_tolerance, "Input frames by which i-vectors may be long or short");
  options.Add("supervision-length-tolerance", &supervision_length_tolerance,
              "Output frames by which supervision and derivative weights may be long or short");
  options.Add("compress", &compress, "Compress features that are not compressed yet");
  options.Add("long-key", &long_key, "Put the contexts and the length in each key");
  options.Add("srand", &seed, "Seed of the choice of chunks");
}

Supervision CutSupervision(const Supervision& whole, const std::vector<int>& state_frames, Chunk chunk) {
  const auto first_state = [&](int frame) -> int {
    return std::ranges::lower_bound(state_frames, frame) - state_frames.begin();
  };
  const int begin = first_state(chunk.first), second = first_state(chunk.first + 1);
  const int end = first_state(chunk.first + chunk.length);
  // The states of the first frame become one, and so do those after the last.
  const auto number = [&](int s) { return std::clamp(s, second - 1, end) - (second - 1); };

  Supervision part{whole.weight, 1, chunk.length, whole.label_dim, {}, {}, {}};
  part.fst.start = 0;
  part.fst.states.resize(number(end) + 1);
  part.fst.states.back().final_cost = 0;
  for (int s = begin; s < end; ++s) {
    for (const Arc& arc : whole.fst.states[s].arcs) {
      part.fst.AddArc(number(s), {arc.input, arc.output, arc.cost, number(arc.next)});
    }
  }
  return part;
}

ExampleMaker::ExampleMaker(const ExampleOptions& options, std::optional<Normalizer> normalizer,
                           std::optional<TransitionModel> model)
    : options_(options),
      planner_(options.num_frames, options.num_frames_overlap, options.frame_subsampling_factor),
      normalizer_(std::move(normalizer)),
      model_(std::move(model)) {
  constexpr int kWidestContext = 100'000;
  if (options.left_context_initial < 0) options_.left_context_initial = options.left_context;
  if (options.right_context_final < 0) options_.right_context_final = options.right_context;
  for (const int context : {options_.left_context, options_.right_context, options_.left_context_initial,
                            options_.right_context_final}) {
    if (context < 0 || context > kWidestContext) Fail("a context of {} frames is out of range", context);
  }
  if (options.online_ivector_period < 1) Fail("--online-ivector-period must be positive");
}

std::string ExampleMaker::LengthMismatch(const SupervisedUtterance& utterance) const {
  const int factor = options_.frame_subsampling_factor, tolerance = options_.supervision_length_tolerance;
  const int inputs = utterance.features.rows(), outputs = utterance.supervision.num_frames();
  if (std::abs((inputs + factor - 1) / factor - outputs) > tolerance) {
    return fmt::format("it has {} frames of features and {} of supervision, at --frame-subsampling-factor={}",
                       inputs, outputs, factor);
  }
  if (const auto* weights = utterance.deriv_weights;
      weights && std::abs(std::ssize(*weights) - outputs) > tolerance) {
    return fmt::format("it has {} derivative weights for {} frames", weights->size(), outputs);
  }
  if (const Matrix* ivectors = utterance.ivectors) {
    const int64_t spanned = int64_t{ivectors->rows()} * options_.online_ivector_period;
    if (ivectors->empty() || std::abs(spanned - inputs) > options_.length_tolerance) {
      return fmt::format("its i-vectors span {} frames and its features {}", spanned, inputs);
    }
  }
  return "";
}

ExampleInput ExampleMaker::CutFeatures(const StoredMatrix& features, Chunk chunk, bool first,
                                       bool last) const {
  const int factor = options_.frame_subsampling_factor;
  const int left = first ? options_.left_context_initial : options_.left_context;
  const int end = chunk.length * factor + (last ? options_.right_context_final : options_.right_context);
  ExampleInput input{"input", {}, features.PaddedRows(chunk.first * factor - left, left + end)};
  for (int t = -left; t < end; ++t) input.indexes.push_back({0, t, 0});
  return input;
}

// Any one from the chunk's span, so that training sees i-vectors of every maturity.
ExampleInput ExampleMaker::PickIvector(const Matrix& ivectors, Chunk chunk, Random& random) const {
  const int factor = options_.frame_subsampling_factor;
  const int frame = chunk.first * factor - options_.left_context + random.Below(chunk.length * factor);
  const int row = std::clamp(frame / options_.online_ivector_period, 0, ivectors.rows() - 1);
  return {"ivector", {Index{}}, Matrix(ivectors.Rows(row, 1))};
}

std::string ExampleMaker::KeyOf(const std::string& utterance, Chunk chunk, const ExampleInput& input) const {
  const int factor = options_.frame_subsampling_factor, length = chunk.length * factor;
  std::string key = fmt::format("{}-{}", utterance, chunk.first * factor);
  if (!options_.long_key) return key;
  return fmt::format("{}-{}-{}-{}-v1", key, -input.indexes.front().t, length,
                     input.indexes.back().t + 1 - length);
}

void ExampleMaker::Add(const SupervisedUtterance& utterance, Sink sink) {
  CheckFinite(utterance.features);
  const Supervision& whole = utterance.supervision;
  if (whole.is_end_to_end() || whole.num_sequences != 1)
    Fail("this supervision is not that of one utterance");
  if (const std::string reason = LengthMismatch(utterance); !reason.empty())
    return Lose(utterance.key, reason);

  const int factor = options_.frame_subsampling_factor;
  const int input_frames = std::min<int64_t>(utterance.features.rows(), int64_t{whole.num_frames()} * factor);
  Random random = Random(options_.seed, "chunks").For(utterance.key);
  const std::vector<Chunk> chunks = planner_.Plan(input_frames, random);
  if (chunks.empty()) return Lose(utterance.key, fmt::format("its {} frames fill no chunk", input_frames));
  const std::vector<int> state_frames = StateFrames(whole.fst);
  const auto cut = [&](Chunk chunk) {
    Supervision part = CutSupervision(whole, state_frames, chunk);
    if (model_) part = Unconstrain(part, *model_, random.For(chunk.first));
    return part;
  };
  AddChunks(utterance, chunks, cut, random, sink);
}

void ExampleMaker::AddWhole(const TranscribedUtterance& utterance, const TransitionModel& model,
                            double length_step, Sink sink) {
  CheckFinite(utterance.features);
  const int factor = options_.frame_subsampling_factor, rows = utterance.features.rows();
  if (rows == 0) return Lose(utterance.key, "it has no frames");
  Supervision whole = SupervisionOfGraph(utterance.graph, model, (rows + factor - 1) / factor);
  const std::string reason =
      LengthMismatch({utterance.key, utterance.features, whole, utterance.ivectors, nullptr});
  if (!reason.empty()) return Lose(utterance.key, reason);

  StoredMatrix features = utterance.features;
  const int length =
      length_step > 0 ? NearestLadderLength(rows, length_step, factor) : planner_.NearestLength(rows);
  if (length != rows) {
    features = Stretched(features.ToMatrix(), length);
    whole.frames_per_sequence = length / factor;
  }
  const Fst& graph = whole.e2e_fsts[0];
  if (!StatesOnPaths(graph, whole.num_frames())[0][graph.start])
    return Lose(utterance.key, fmt::format("its phones do not fit in {} output frames", whole.num_frames()));
  Random random = Random(options_.seed, "chunks").For(utterance.key);
  AddChunks(
      {utterance.key, features, whole, utterance.ivectors, nullptr}, {{0, whole.num_frames()}},
      [&](Chunk) { return whole; }, random, sink);
}

void ExampleMaker::AddChunks(const SupervisedUtterance& utterance, const std::vector<Chunk>& chunks,
                             FunctionRef<Supervision(Chunk)> supervision_of, Random& random, Sink sink) {
  const Supervision& whole = utterance.supervision;
  const int factor = options_.frame_subsampling_factor;
  const std::vector<int> coverage = Coverage(chunks, whole.num_frames());
  std::vector<Chunk> written;
  for (const Chunk& chunk : chunks) {
    ChainExample example;
    ChainOutput& output = example.outputs.emplace_back();
    output.name = "output";
    output.supervision = supervision_of(chunk);
    if (normalizer_ && !normalizer_->Apply(output.supervision)) {
      ++num_rejected_;
      continue;
    }
    for (int f = 0, t = chunk.first; f < chunk.length; ++f, ++t) {
      const auto* given = utterance.deriv_weights;
      const float weight = !given ? 1 : t < given->size() ? (*given)[t] : 0;
      output.indexes.push_back({0, f * factor, 0});
      output.deriv_weights.push_back(weight / coverage[t]);
    }
    example.inputs.push_back(
        CutFeatures(utterance.features, chunk, &chunk == &chunks.front(), &chunk == &chunks.back()));
    if (utterance.ivectors) example.inputs.push_back(PickIvector(*utterance.ivectors, chunk, random));
    for (ExampleInput& input : example.inputs) {
      if (options_.compress) input.features.Compress();
    }
    sink(KeyOf(utterance.key, chunk, example.inputs[0]), example);
    written.push_back(chunk);
    chunk_frames_ += chunk.length;
  }
  if (written.empty()) return Lose(utterance.key, "the normalization FST has none of its pdf sequences");
  ++num_utterances_;
  num_examples_ += written.size();
  utterance_frames_ += whole.num_frames();
  covered_frames_ += whole.num_frames() - std::ranges::count(Coverage(written, whole.num_frames()), 0);
}

void ExampleMaker::Lose(const std::string& key, const std::string& reason) {
  Warn("No examples from {}: {}", key, reason);
  ++num_lost_;
}

void ExampleMaker::LogSummary() const {
  Log("Made {} examples from {} utterances; {} utterances gave none, and {} chunks failed normalisation.",
      num_examples_, num_utterances_, num_lost_, num_rejected_);
  if (num_utterances_ == 0) return;
  // Kaldi's get_raw_egs.sh reads these two.
  Log("Split {} utterances into {} chunks.", num_utterances_, num_examples_);
  Log("Average chunk length was {:.2f} frames.",
      1.0 * options_.frame_subsampling_factor * chunk_frames_ / std::max<int64_t>(num_examples_, 1));
  Log("Chunks cover {:.2f}% of their utterances' frames, and add up to {:.2f}%.",
      100.0 * covered_frames_ / utterance_frames_, 100.0 * chunk_frames_ / utterance_frames_);
}

}  // namespace jebena

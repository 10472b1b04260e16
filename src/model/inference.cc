#include "model/inference.h"

#include "engine/int8.h"

namespace jebena {
namespace {
constexpr int kLongestRun = 384;
}  // namespace

void IgnoreCompilerOptions(Options& options) {
  for (const char* name :
       {"read-cache", "write-cache", "binary-write-cache", "compiler.cache-capacity", "compiler.use-shortcut",
        "computation.debug", "debug-computation", "cuda-cache-memory", "cuda-memory-proportion",
        "optimization.memory-compression-level"}) {
    options.AddIgnored(name);
  }
}

void InferenceOptions::Register(Options& options) {
  options.Add("frame-subsampling-factor", &frame_subsampling_factor, "Input frames for each output frame");
  options.Add(
      "frames-per-chunk", &frames_per_chunk,
      "The input frames that an LSTM or attention sees at once, and that share one of --online-ivectors");
  options.Add("extra-left-context", &extra.left, "More frames before each chunk, for an LSTM or attention");
  options.Add("extra-right-context", &extra.right, "And after it");
  options.Add("extra-left-context-initial", &extra_at_ends.left, "If not negative, that of the first chunk");
  options.Add("extra-right-context-final", &extra_at_ends.right, "And that of the last");
  options.Add("ivectors", &ivectors, "A table of one i-vector for each utterance, or speaker");
  options.Add("utt2spk", &utt2spk, "A table of each utterance's speaker, for --ivectors");
  options.Add("online-ivectors", &online_ivectors, "A table of a matrix of i-vectors for each utterance");
  options.Add("online-ivector-period", &online_ivector_period, "The frames from one of its rows to the next");
  IgnoreCompilerOptions(options);
}

Inference::Inference(Device& device, Network network, const std::vector<float>& priors,
                     const InferenceOptions& options)
    : options_(options),
      network_(std::make_shared<Network>(std::move(network))),
      engine_(device, WithInt8Packed(network_->Compile(), device)),
      request_{.outputs = {"output"}, .time_step = options.frame_subsampling_factor, .lengths = {1}} {
  if (options.whole_sequences) return;
  if (request_.time_step < 1 || request_.time_step > kLargestTimeOffset) {
    Fail("--frame-subsampling-factor={} is out of range", request_.time_step);
  }
  reach_ = ReachOf(engine_.graph());
  if (reach_.sees_whole_sequences) request_.extra = options.extra;
  if (std::min(options.extra.left, options.extra.right) < 0 ||
      std::max({options.extra.left, options.extra.right, options.extra_at_ends.left,
                options.extra_at_ends.right}) > kLargestTimeOffset)
    Fail("--extra-left-context and --extra-right-context must be from 0 to {}", kLargestTimeOffset);
  if (!options.ivectors.empty()) ivectors_.emplace(options.ivectors, options.utt2spk);
  if (!options.online_ivectors.empty()) online_ivectors_.emplace(options.online_ivectors);
  if (ivectors_ && online_ivectors_) Fail("give --ivectors or --online-ivectors, not both");
  if (options.frames_per_chunk < 1) Fail("--frames-per-chunk must be positive");
  if (is_online() && options.online_ivector_period < 1)
    Fail("--online-ivectors needs a positive --online-ivector-period");
  const bool given = ivectors_ || is_online();
  if (given && network_->DimOf(Node::kInput, "ivector") < 0) {
    Fail("i-vectors were given, but the network has no input 'ivector'");
  }
  for (const Plan::Port& input : engine_.Prepare(request_).plan().inputs) {
    if (input.name == "ivector" && !given) {
      Fail("the network needs the input 'ivector'; give --online-ivectors or --ivectors");
    }
    if (input.name != "input" && input.name != "ivector") {
      Fail("the network needs the input '{}', but only features and i-vectors can be given", input.name);
    }
  }
  for (const float prior : priors) log_priors_.push_back(std::log(prior));
}

Inference::Inference(Device& device, const Inference& other)
    : options_(other.options_),
      network_(other.network_),
      engine_(device, WithInt8Packed(other.engine_.graph(), device)),
      request_(other.request_),
      reach_(other.reach_),
      log_priors_(other.log_priors_) {}

int Inference::ChunkLength() const {
  return shows_chunks() ? (options_.frames_per_chunk - 1) / request_.time_step + 1 : kLongestRun;
}

int Inference::IvectorRow(int first_output, int outputs) const {
  const int64_t middle = (2 * int64_t{first_output} + outputs - 1) * request_.time_step / 2;
  return is_online() ? static_cast<int>(middle / options_.online_ivector_period) : 0;
}

Matrix Inference::IvectorsOfChunks(ConstMatrixView all, int frames, int chunk_length) {
  // Features and i-vectors may have been cut a little differently.
  constexpr int kMostFramesMissing = 50;
  if (options_.ivectors.empty() && !is_online()) return {};
  const int dim = network_->DimOf(Node::kInput, "ivector"), step = request_.time_step;
  if (all.cols() != dim) Fail("the i-vectors have dimension {}, but the network takes {}", all.cols(), dim);
  const int period = options_.online_ivector_period;
  if (is_online() && std::abs(int64_t{all.rows()} * period - frames) > int64_t{period} + kMostFramesMissing) {
    Fail("{} i-vectors at --online-ivector-period={} do not fit {} frames", all.rows(), period, frames);
  }
  const int outputs = (frames + step - 1) / step;
  Matrix chosen((outputs + chunk_length - 1) / chunk_length, dim);
  for (int chunk = 0; chunk < chosen.rows(); ++chunk) {
    const int first = chunk * chunk_length;
    const int row = std::min(IvectorRow(first, std::min(chunk_length, outputs - first)), all.rows() - 1);
    if (!AllFinite(all.Row(row))) Fail("i-vector {} is not finite", row);
    std::ranges::copy(all.Row(row), chosen.RowData(chunk));
  }
  return chosen;
}

void Inference::LoadFeatures(ConstMatrixView features, int first_frame, int chunk_frames,
                             Computation& computation, int port) {
  Matrix input(computation.InputShape(port).rows(), features.cols());
  for (const RowLayout::Slot& slot : computation.InputShape(port).layout.Slots()) {
    for (int n = 0; n < slot.sequences; ++n) {
      const int frame = std::clamp(first_frame + n * chunk_frames + slot.time, 0, features.rows() - 1);
      if (!AllFinite(features.Row(frame))) Fail("frame {} has a feature that is not finite", frame);
      std::ranges::copy(features.Row(frame), input.RowData(slot.first_row + n));
    }
  }
  engine_.device().Upload(input, computation.Input(port));
}

void Inference::LoadIvectors(ConstMatrixView ivectors, Computation& computation, int port) {
  for (const RowLayout::Slot& slot : computation.InputShape(port).layout.Slots()) {
    engine_.device().Upload(ivectors.Rows(0, slot.sequences),
                            computation.Input(port).Rows(slot.first_row, slot.sequences));
  }
}

Matrix Inference::IvectorsOf(const std::string& key) {
  if (online_ivectors_) return online_ivectors_->At(key);
  if (!ivectors_) return {};
  const std::vector<float>& only = ivectors_->At(key);
  return {1, static_cast<int>(only.size()), only};
}

Matrix Inference::Compute(ConstMatrixView features, const std::string& key) {
  return ComputeWith(features, features.empty() ? Matrix() : IvectorsOf(key));
}

Matrix Inference::ComputeWith(ConstMatrixView features, ConstMatrixView ivectors) {
  return options_.whole_sequences ? ComputeWhole(features) : ComputeInChunks(features, ivectors);
}

Matrix Inference::ComputeWhole(ConstMatrixView features) {
  const Graph& graph = engine_.graph();
  if (features.empty() || OutputFrames(graph, features.rows()) == 0 || features.cols() < LeastHeight(graph))
    return {0, network_->DimOf(Node::kOutput, "output")};
  Computation& computation = engine_.Prepare(
      WholeSequences(Mode::kInference, {features.rows()}, {TakesImages(graph) ? features.cols() : 1}));
  if (computation.plan().inputs.size() != 1) Fail("a network over whole sequences must have one input");
  computation.SetSequences(0, {&features, 1});
  computation.Forward();
  Matrix output = computation.Fetch(0);
  engine_.device().Synchronize();
  return output;
}

Matrix Inference::ComputeInChunks(ConstMatrixView features, ConstMatrixView ivectors) {
  if (features.empty()) return {};
  const int outputs = (features.rows() + request_.time_step - 1) / request_.time_step;
  const int length = ChunkLength();
  const Matrix chosen = IvectorsOfChunks(ivectors, features.rows(), length);
  const FrameContext usual = options_.extra, at_ends = options_.extra_at_ends;
  if (!reach_.sees_whole_sequences || std::max(at_ends.left, at_ends.right) < 0)
    return RunChunks(features, 0, outputs, chosen);
  // The first chunk, those between, and the last.
  Matrix output(outputs, network_->DimOf(Node::kOutput, "output"));
  const int last = (outputs - 1) / length * length;
  for (int first = 0, end = 0; first < outputs; first = end) {
    end = first == last ? outputs : first == 0 ? length : last;
    request_.extra = {first == 0 && at_ends.left >= 0 ? at_ends.left : usual.left,
                      end == outputs && at_ends.right >= 0 ? at_ends.right : usual.right};
    const int skipped = std::min(first / length, chosen.rows());
    output.Rows(first, end - first)
        .CopyFrom(RunChunks(features, first * request_.time_step, end - first,
                            chosen.Rows(skipped, chosen.rows() - skipped)));
  }
  return output;
}

// A run of the network takes one long chunk; or where the chunks show, several short ones side by side.
Matrix Inference::RunChunks(ConstMatrixView features, int first_frame, int outputs,
                            ConstMatrixView ivectors) {
  constexpr int kLengthUnit = 16, kMostChunksInARun = 8;
  const int step = request_.time_step, dim = network_->DimOf(Node::kInput, "input");
  if (features.cols() != dim)
    Fail("the features have dimension {}, but the network takes {}", features.cols(), dim);
  Matrix output(outputs, network_->DimOf(Node::kOutput, "output"));
  const int chunk_length = ChunkLength();
  const int run_length = chunk_length * std::clamp(kLongestRun / chunk_length, 1, kMostChunksInARun);
  for (int first = 0, frames = 0; first < output.rows(); first += frames) {
    frames = std::min(run_length, output.rows() - first);
    const int chunks = (frames - 1) / chunk_length + 1;
    // Lengths are rounded up where that changes nothing, so that a few plans serve all utterances.
    const int length = std::min(chunk_length, (frames + kLengthUnit - 1) / kLengthUnit * kLengthUnit);
    request_.lengths.assign(chunks, length);
    if (reach_.sees_whole_sequences) request_.lengths.back() = frames - (chunks - 1) * length;
    Computation& computation = engine_.Prepare(request_);
    for (int port = 0; port < std::ssize(computation.plan().inputs); ++port) {
      if (computation.plan().inputs[port].name == "ivector") {
        LoadIvectors(ivectors.Rows(first / chunk_length, chunks), computation, port);
      } else {
        LoadFeatures(features, first_frame + first * step, length * step, computation, port);
      }
    }
    computation.Forward();
    const Matrix rows = computation.Fetch(0);
    engine_.device().Synchronize();
    for (int n = 0; const std::vector<int>& chunk : computation.OutputShape(0).RowsBySequence()) {
      for (int t = 0; t < std::min(length, frames - n * length); ++t)
        std::ranges::copy(rows.Row(chunk[t]), output.RowData(first + n * length + t));
      ++n;
    }
  }
  SubtractPriors(output);
  return output;
}

void Inference::SubtractPriors(MatrixView output) const {
  for (int r = 0; r < output.rows(); ++r) {
    for (size_t c = 0; c < log_priors_.size(); ++c) output.RowData(r)[c] -= log_priors_[c];
  }
}

}  // namespace jebena

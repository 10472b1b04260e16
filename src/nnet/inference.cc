#include "nnet/inference.h"

namespace jebena {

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
  for (const char* name : {"frames-per-chunk", "extra-left-context", "extra-right-context",
                           "extra-left-context-initial", "extra-right-context-final"}) {
    options.AddIgnored(name, "Has no effect on a network without recurrence");
  }
  options.AddFixed("ivectors", "");
  options.AddFixed("online-ivectors", "");
  options.AddIgnored("online-ivector-period");
  options.AddIgnored("utt2spk");
  IgnoreCompilerOptions(options);
}

UtteranceComputer::UtteranceComputer(Device& device, Network network, const std::vector<float>& priors,
                                     const InferenceOptions& options)
    : engine_(device, std::move(network)),
      request_{.outputs = {"output"}, .time_step = options.frame_subsampling_factor, .lengths = {1}} {
  if (request_.time_step < 1 || request_.time_step > kLargestTimeOffset) {
    Fail("--frame-subsampling-factor={} is out of range", request_.time_step);
  }
  for (const Plan::Port& input : engine_.Prepare(request_).plan().inputs) {
    if (input.name != "input")
      Fail("the network needs the input '{}', but only features can be given", input.name);
  }
  for (const float prior : priors) log_priors_.push_back(std::log(prior));
}

Matrix UtteranceComputer::Compute(ConstMatrixView features) {
  // Lengths are rounded up, so that a few plans serve all utterances.
  constexpr int kLongestChunk = 384, kChunkUnit = 16;
  const Network& network = engine_.network();
  const int step = request_.time_step, dim = network.DimOf(Node::kInput, "input");
  if (features.empty()) return {};
  if (features.cols() != dim)
    Fail("the features have dimension {}, but the network takes {}", features.cols(), dim);
  Matrix output((features.rows() + step - 1) / step, network.DimOf(Node::kOutput, "output"));
  for (int first = 0; first < output.rows(); first += kLongestChunk) {
    const int frames = std::min(kLongestChunk, output.rows() - first);
    request_.lengths[0] = (frames + kChunkUnit - 1) / kChunkUnit * kChunkUnit;
    Computation& computation = engine_.Prepare(request_);
    Matrix input(computation.InputLayout(0).rows(), dim);
    for (const RowLayout::Slot& slot : computation.InputLayout(0).slots()) {
      const int frame = std::clamp(first * step + slot.time, 0, features.rows() - 1);
      if (!std::ranges::all_of(features.Row(frame), [](float x) { return std::isfinite(x); })) {
        Fail("frame {} has a feature that is not finite", frame);
      }
      std::ranges::copy(features.Row(frame), input.RowData(slot.first_row));
    }
    engine_.device().Upload(input, computation.Input(0));
    computation.Forward();
    engine_.device().Download(computation.Output(0).Rows(0, frames), output.Rows(first, frames));
    engine_.device().Synchronize();
  }
  for (int r = 0; r < output.rows(); ++r) {
    for (size_t c = 0; c < log_priors_.size(); ++c) output.RowData(r)[c] -= log_priors_[c];
  }
  return output;
}

}  // namespace jebena

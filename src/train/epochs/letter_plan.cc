#include "train/epochs/letter_plan.h"

#include <climits>
#include <numeric>

#include "base/memory.h"
#include "train/epochs/batches.h"
#include "train/epochs/epoch_time.h"
#include "train/epochs/frozen_part.h"
#include "train/epochs/windows.h"

namespace jebena {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
// Code, thread stacks, buffers, kept plans and the allocator's slack.
constexpr int64_t kLetterProgramBytes = 64 << 20;
// An utterance's entry; and for each frame of a spectrum, its audio and spectrogram on the way to its
// features.
constexpr int64_t kBytesPerUtterance = 512, kLoaderBytesPerFrame = 8 << 10;

int64_t TotalFrames(const std::vector<int>& frames) {
  return std::accumulate(frames.begin(), frames.end(), int64_t{0});
}

// The extremes of a set of utterances. The lengths of images are their numbers of pixels.
struct Extremes {
  explicit Extremes(const Utterances& set) {
    for (int i = 0; i < set.size(); ++i) {
      lengths.push_back(SizeOf(set[i].most_frames, set[i].height));
      frames += SizeOf(set[i].frames, set[i].height);
      lowest = std::min(lowest, set[i].height);
      tallest = std::max(tallest, set[i].height);
      labels += std::ssize(set[i].target);
      most_labels = std::max<int64_t>(most_labels, std::ssize(set[i].target));
    }
    std::sort(lengths.begin(), lengths.end(), std::greater());
  }

  int64_t FramesOfLongest(int count) const {
    return std::accumulate(lengths.begin(), lengths.begin() + std::min<int64_t>(count, std::ssize(lengths)),
                           int64_t{0});
  }

  // No piece of any epoch needs more than these two: as long, and as many, sequences as a piece can have.
  std::vector<std::vector<int>> LargestPieces(int batch_size, int piece_frames) const {
    const int64_t most = std::min<int64_t>(FramesOfLongest(batch_size), piece_frames);
    std::vector<int> longest;
    for (int64_t left = std::max<int64_t>(most, lengths[0]); left > 0; left -= longest.back()) {
      longest.push_back(static_cast<int>(std::clamp<int64_t>(left, lengths.back(), lengths[longest.size()])));
    }
    const int64_t count = std::min<int64_t>({batch_size, std::ssize(lengths), most / lengths.back()});
    if (count == 0) return {longest};
    return {longest, std::vector(count, static_cast<int>(most / count))};
  }

  // Pixels need the most where they are in one image, which loses least at its borders: as tall as any for
  // the layers over images, and as wide as any for those after the sum over height.
  std::vector<Request> LargestRequests(const Graph& graph, Mode mode, int batch_size, int piece_size) const {
    std::vector<Request> requests;
    for (std::vector<int>& piece : LargestPieces(batch_size, piece_size)) {
      if (tallest == 0) {
        requests.push_back(WholeSequences(mode, std::move(piece)));
        continue;
      }
      for (const int height : {lowest, tallest}) {
        const int width = static_cast<int>(TotalFrames(piece) / height + 1);
        if (OutputFrames(graph, width) > 0) requests.push_back(WholeSequences(mode, {width}, {height}));
      }
      break;
    }
    return requests;
  }

  // The tokens of each window of the largest piece.
  std::vector<int> FullWindows(const Device& device, const LetterModel& model,
                               const EpochOptions& options) const {
    const WhisperSetup& setup = *model.whisper;
    return std::vector(
        std::min(WindowsAtOnce(device, setup, options.step.PieceSize(device, model)),
                 options.batches.batch_size),
        std::min(std::max(kWindowTokens, static_cast<int>(most_labels + setup.Prompt().size())),
                 setup.decoder.positions));
  }

  std::vector<int> lengths;  // Longest first.
  int lowest = INT_MAX, tallest = 0;
  int64_t frames = 0, labels = 0, most_labels = 0;
};

Workload WorkloadOf(const Device& device, const LetterModel& model, const Graph& graph,
                    const std::vector<Extremes>& sets, const EpochOptions& options) {
  // A checkpoint is read beside the initial model. A job of a round then reads its own, and an average is a
  // third.
  Workload memory{.program = kLetterProgramBytes,
                  .model_copies = options.num_jobs > 1 ? 3 : 1,
                  .copies_at_start = options.num_jobs > 1 ? 0 : 1};
  int64_t batches = 0;
  for (const Extremes& set : sets) {
    memory.examples += std::ssize(set.lengths) * kBytesPerUtterance + 3 * set.labels * kFloatBytes;
    const int64_t batch = set.FramesOfLongest(options.batches.batch_size);
    // For a GPU, a batch also waits as the network's input, in which a window may be mostly silence.
    const int64_t ready = !device.own_memory() ? 0
                          : model.whisper ? int64_t{options.batches.batch_size} * WindowFrames(*model.whisper)
                                          : batch;
    batches = std::max(
        batches, (options.loader_threads + 1) *
                     ((batch + ready) * model.features.dim() * kFloatBytes +
                      set.lengths[0] * (model.features.dim() == 1 ? 4 * kFloatBytes : kLoaderBytesPerFrame)));
    if (model.whisper) {
      memory.criterion_scratch =
          std::max(memory.criterion_scratch,
                   3 * TotalFrames(set.FullWindows(device, model, options)) * model.labels() * kFloatBytes);
      continue;
    }
    // The criterion's table of frames by states, and the scores on the host.
    const int64_t piece =
        model.network.HasBatchNorm()
            ? batch
            : std::min<int64_t>(batch, std::max(options.step.PieceSize(device, model), set.lengths[0]));
    const int64_t outputs =
        piece * OutputFrames(graph, set.lengths[0] / std::max(set.lowest, 1)) / set.lengths[0];
    memory.criterion_scratch =
        std::max(memory.criterion_scratch,
                 outputs * (2 * (2 * set.most_labels + 1) + 4L * model.alphabet.size()) * kFloatBytes);
  }
  memory.examples += batches;
  return memory;
}

int64_t DiskBytes(const Network& network, bool has_dev, const EpochOptions& options) {
  const int64_t model = network.NumParameters() * kFloatBytes;
  const int64_t trainer = model + Optimizer::BytesFor(network.Shapes(), options.step.optimizer).saved;
  const bool alone = options.num_jobs == 1;
  // Each checkpoint, and that being written, may name a best model of its own.
  return (options.max_to_keep + 1) * ((alone ? trainer : model) + (has_dev ? model : 0)) + 3 * model +
         (alone ? 0 : 2L * options.num_jobs * trainer);
}

// Or pixels.
int64_t FramesOf(const Request& request) {
  return TotalFrames(request.lengths) * (request.heights.empty() ? 1 : request.heights[0]);
}

}  // namespace

std::string LetterPlan::MemoryInWords() const {
  const Request& piece = memory.largest;
  return fmt::format("{} at the peak, for a piece of {} {}", FormatBytes(memory.peak()),
                     piece.heights.empty()
                         ? fmt::format("{} utterances and {} frames", piece.lengths.size(), FramesOf(piece))
                         : fmt::format("{} pixels", FramesOf(piece)),
                     memory.Parts());
}

LetterPlan PlanLetterTraining(const Device& device, const LetterModel& model, const Utterances& training,
                              const std::vector<DevSet>& dev, const EpochOptions& options) {
  const MemoryLimit limit = MemoryLimit::For(device, options.max_memory);
  const Graph graph = model.network.Shapes();
  const bool unsplit = model.network.HasBatchNorm();
  std::vector<Extremes> sets = {Extremes(training)};
  for (const DevSet& set : dev) sets.emplace_back(set.utterances);
  std::vector<Request> requests;
  for (const Extremes& set : sets) {
    const bool trains = &set == sets.data();
    const Mode mode = trains ? Mode::kTraining : Mode::kInference;
    std::ranges::move(
        model.whisper
            ? std::vector{WindowRequest(mode, *model.whisper, set.FullWindows(device, model, options))}
            : set.LargestRequests(graph, mode, options.batches.batch_size,
                                  trains && unsplit ? INT_MAX : options.step.PieceSize(device, model)),
        std::back_inserter(requests));
  }
  Workload load = WorkloadOf(device, model, graph, sets, options);
  // Of the frozen part's output, for so many frames of features.
  const std::string cut = FrozenPart::LastNode(model, options.utterances);
  const auto frozen_bytes = [&](int64_t frames) -> int64_t {
    if (cut.empty()) return 0;
    const int longest = sets[0].lengths[0],
              dim = model.network.Dim(model.network.nodes[model.network.NodeIndex(cut)]);
    return frames * OutputFrames(graph, longest) / longest * dim * kFloatBytes;
  };
  load.examples += frozen_bytes(std::max(options.step.PieceSize(device, model), sets[0].lengths[0]));
  if (device.own_memory())
    load.criterion_scratch *= 2;  // A GPU's criterion keeps the table of the backward pass too.

  LetterPlan result{.memory = PlanMemory(device, graph, options.step.optimizer, requests, load, limit),
                    .disk = DiskBytes(model.network, !dev.empty(), options)};
  const MemoryPlan& memory = result.memory;
  result.arena_limit = memory.ArenaLimit(limit);
  for (const Extremes& set : sets)
    result.frozen_bytes += options.utterances.feature_cache.empty() ? 0 : frozen_bytes(set.frames);
  if (memory.peak() > limit.bytes) {
    const bool images = !memory.largest.heights.empty();
    Fail("training needs at least {}, but {}; allow that much, or {}", result.MemoryInWords(),
         limit.ToString(),
         model.whisper && memory.largest.lengths.size() > 1 ? "lower --piece-frames, or freeze more blocks"
         : model.LongestInput() > 0                      ? "freeze more blocks, or start from a smaller model"
         : memory.program + memory.model > limit.bytes   ? "use a smaller network"
         : !images && memory.largest.lengths.size() == 1 ? "cut up the longest utterance"
         : unsplit ? "use a smaller batch, since batch norm forbids pieces"
         : images  ? "lower --piece-pixels, or scale the images down"
                   : "lower --piece-frames");
  }
  const int piece_size = options.step.PieceSize(device, model);
  result.seconds_per_epoch = SecondsOfAnEpoch(device, model, training, options, Mode::kTraining,
                                              unsplit ? INT_MAX : piece_size, result.arena_limit);
  for (const DevSet& set : dev)
    result.seconds_per_validation += SecondsOfAnEpoch(device, model, set.utterances, options,
                                                      Mode::kInference, piece_size, result.arena_limit);
  result.cores = device.own_memory() ? 0 : device.speed().cores;
  return result;
}

}  // namespace jebena

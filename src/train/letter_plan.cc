#include "train/letter_plan.h"

#include <climits>
#include <numeric>

#include "base/memory.h"
#include "nnet/plan_memory.h"
#include "nnet/sequences.h"
#include "train/batches.h"

namespace jebena {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
// Code, thread stacks, buffers, kept plans and the allocator's slack.
constexpr int64_t kLetterProgramBytes = 64 << 20;
// An utterance's entry; and for each frame, its audio and spectrogram on the way to its features.
constexpr int64_t kBytesPerUtterance = 512, kLoaderBytesPerFrame = 8 << 10;

int64_t Sum(const std::vector<int>& frames) {
  return std::accumulate(frames.begin(), frames.end(), int64_t{0});
}

int PieceSize(const LetterModel& model, const StepOptions& options) {
  return model.features.is_image() ? options.piece_pixels : options.piece_frames;
}

// The tables of the windows over images, which unlike those over frames are not small beside the activations.
int64_t TableBytes(const Network& network, const Plan& plan) {
  int64_t entries = 0;
  for (const Plan::Step& step : plan.steps) {
    const Sliding* sliding =
        step.component == Plan::kNone ? nullptr : SlidingOf(network.components[step.component].component);
    if (sliding == nullptr || !sliding->over_images()) continue;
    entries += sliding->taps() *
               (2L * plan.values[step.output].layout.rows() + plan.values[step.input].layout.rows());
  }
  return entries * int64_t{sizeof(int)};
}

// The extremes of a set of utterances. The lengths of images are their numbers of pixels.
struct Extent {
  explicit Extent(const Utterances& set) {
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
  std::vector<Request> LargestRequests(const Network& network, Mode mode, int batch_size,
                                       int piece_size) const {
    std::vector<Request> requests;
    for (std::vector<int>& piece : LargestPieces(batch_size, piece_size)) {
      if (tallest == 0) {
        requests.push_back(WholeSequences(mode, std::move(piece)));
        continue;
      }
      for (const int height : {lowest, tallest}) {
        const int width = static_cast<int>(Sum(piece) / height + 1);
        if (OutputFrames(network, width) > 0) requests.push_back(WholeSequences(mode, {width}, {height}));
      }
      break;
    }
    return requests;
  }

  std::vector<int> lengths;  // Longest first.
  int lowest = INT_MAX, tallest = 0;
  int64_t frames = 0, labels = 0, most_labels = 0;
};

// All but the activations.
MemoryPlan FixedMemory(const LetterModel& model, const std::vector<Extent>& sets,
                       const EpochOptions& options) {
  const Network& network = model.network;
  MemoryPlan memory;
  memory.program = kLetterProgramBytes;
  // A model that is being saved or read is a second copy of the parameters, and an average a third; and the
  // optimiser's state passes through the host a component at a time.
  int64_t largest = 0;
  for (const NamedComponent& entry : network.components) {
    const Matrix* parameters = ParametersOf(entry.component);
    if (parameters != nullptr) largest = std::max(largest, std::ssize(parameters->values()));
  }
  memory.model = ((options.num_jobs > 1 ? 3 : 2) * network.NumParameters() + largest) * kFloatBytes +
                 GradientDescent::StateBytes(network, options.step.descent);
  int64_t batches = 0;
  for (const Extent& set : sets) {
    memory.examples += std::ssize(set.lengths) * kBytesPerUtterance + 3 * set.labels * kFloatBytes;
    const int64_t batch = set.FramesOfLongest(options.batches.batch_size);
    batches =
        std::max(batches, (options.loader_threads + 1) *
                              (batch * model.features.dim() * kFloatBytes +
                               set.lengths[0] * (set.tallest > 0 ? 4 * kFloatBytes : kLoaderBytesPerFrame)));
    // The criterion's table of frames by states, and the scores on the host.
    const int64_t piece =
        HasBatchNorm(network)
            ? batch
            : std::min<int64_t>(batch, std::max(PieceSize(model, options.step), set.lengths[0]));
    const int64_t outputs =
        piece * OutputFrames(network, set.lengths[0] / std::max(set.lowest, 1)) / set.lengths[0];
    memory.scratch = std::max(
        memory.scratch, outputs * (2 * (2 * set.most_labels + 1) + 4L * model.alphabet.size()) * kFloatBytes);
  }
  memory.examples += batches;
  return memory;
}

int64_t DiskBytes(const Network& network, bool has_dev, const EpochOptions& options) {
  const int64_t model = network.NumParameters() * kFloatBytes;
  // The optimiser's state less the gradient, and the model.
  const int64_t trainer = std::max(GradientDescent::StateBytes(network, options.step.descent), model);
  const bool alone = options.num_jobs == 1;
  // Each checkpoint, and that being written, may name a best model of its own.
  return (options.max_to_keep + 1) * ((alone ? trainer : model) + (has_dev ? model : 0)) + 3 * model +
         (alone ? 0 : 2L * options.num_jobs * trainer);
}

}  // namespace

std::string LetterPlan::MemoryInWords() const {
  std::string text = fmt::format(
      "{} at the peak, for a piece of {} (activations {}, model and optimiser {}, "
      "criterion {}, data {}, program {})",
      FormatBytes(memory.peak()),
      memory.sequences == 0 ? fmt::format("{} pixels", memory.frames)
                            : fmt::format("{} utterances and {} frames", memory.sequences, memory.frames),
      FormatBytes(memory.activations), FormatBytes(memory.model), FormatBytes(memory.scratch),
      FormatBytes(memory.examples), FormatBytes(memory.program));
  if (memory.beside_gpu > 0)
    text += fmt::format(" on the GPU and {} on the host", FormatBytes(memory.beside_gpu));
  if (memory.recomputed_share > 0) {
    text += fmt::format(", with {:.0f}% more work to recompute activations", 100 * memory.recomputed_share);
  }
  return text;
}

LetterPlan PlanLetterTraining(const Device& device, const LetterModel& model, const Utterances& training,
                              const std::vector<DevSet>& dev, const EpochOptions& options) {
  const MemoryLimit limit = MemoryLimit::For(device, options.max_memory);
  std::vector<Extent> sets = {Extent(training)};
  for (const DevSet& set : dev) sets.emplace_back(set.utterances);

  LetterPlan result{.memory = FixedMemory(model, sets, options),
                    .disk = DiskBytes(model.network, !dev.empty(), options)};
  MemoryPlan& memory = result.memory;
  const bool unsplit = HasBatchNorm(model.network);
  std::vector<std::vector<Plan>> plans;
  int64_t tables = 0;
  for (const Extent& set : sets) {
    const bool trains = plans.empty();
    plans.emplace_back();
    for (const Request& request : set.LargestRequests(
             model.network, trains ? Mode::kTraining : Mode::kInference, options.batches.batch_size,
             trains && unsplit ? INT_MAX : PieceSize(model, options.step))) {
      tables = std::max(
          tables, TableBytes(model.network, plans.back().emplace_back(MakePlan(model.network, request))));
    }
  }
  memory.program += tables;
  if (const auto gpu = device.own_memory()) {
    memory.MoveToGpu(*gpu, model.network.NumParameters() * kFloatBytes +
                               GradientDescent::StateBytes(model.network, options.step.descent));
    memory.scratch *= 2;  // Its criterion keeps the table of the backward pass too.
  }
  result.arena_limit = std::max<int64_t>(limit.bytes - memory.fixed(), 0) / kFloatBytes;
  for (const Extent& set : sets) {
    const bool trains = &set == sets.data();
    double work_per_frame = 0;
    for (Plan& plan : plans[&set - sets.data()]) {
      const std::vector<int> piece = plan.request.lengths;
      const int height = set.tallest > 0 ? plan.request.heights[0] : 1;
      const double plain_work = PlanWork(plan);
      FitArena(plan, result.arena_limit);
      work_per_frame = PlanWork(plan) / static_cast<double>(Sum(piece) * height);
      const int64_t bytes = static_cast<int64_t>(plan.arena_floats) * kFloatBytes;
      if (bytes <= memory.activations) continue;
      memory.activations = bytes;
      memory.sequences = set.tallest > 0 ? 0 : static_cast<int>(piece.size());
      memory.frames = static_cast<int>(Sum(piece) * height);
      memory.recomputed_share = PlanWork(plan) / plain_work - 1;
    }
    (trains ? result.seconds_per_epoch : result.seconds_per_validation) +=
        work_per_frame * static_cast<double>(set.frames) / device.NominalFlops();
  }
  if (memory.peak() > limit.bytes) {
    Fail("training needs at least {}, but {}; allow that much, or {}", result.MemoryInWords(),
         limit.ToString(),
         memory.program + memory.model > limit.bytes ? "use a smaller network"
         : memory.sequences == 1                     ? "cut up the longest utterance"
         : unsplit                                   ? "use a smaller batch, since batch norm forbids pieces"
         : memory.sequences == 0                     ? "lower --piece-pixels, or scale the images down"
                                                     : "lower --piece-frames");
  }
  return result;
}

}  // namespace jebena

#include "train/epochs/epoch_time.h"

#include "base/system.h"
#include "engine/plan_time.h"
#include "train/epochs/batches.h"
#include "train/epochs/frozen_part.h"
#include "train/epochs/windows.h"

namespace jebena {
namespace {

constexpr int kSampled = 6;

// The mean of a function over some evenly spread places below `count`.
double SampledMean(int count, FunctionRef<double(int)> value) {
  const int samples = std::min(kSampled, count);
  double sum = 0;
  for (int64_t i = 0; i < samples; ++i) sum += value(static_cast<int>((2 * i + 1) * count / (2L * samples)));
  return sum / samples;
}

class BatchWork {
 public:
  BatchWork(const LetterModel& model, const Utterances& set, const EpochOptions& options, Mode mode,
            int piece_size, size_t arena_limit)
      : model_(model),
        set_(set),
        options_(options),
        mode_(mode),
        piece_size_(piece_size),
        arena_limit_(arena_limit) {}

  Work Of(const Members& members) const {
    Batch batch;
    std::vector<int> sizes;
    for (const int i : members)
      batch.utterances.push_back(&set_[i]), sizes.push_back(SizeOf(set_[i].frames, set_[i].height));
    Work work;
    Plan plan;
    for (const Members& piece : model_.whisper ? Windows(batch) : CutIntoPieces(sizes, piece_size_)) {
      plan = MakePlan(graph_, RequestFor(batch, piece));
      // The search for what to recompute would take longer than all else here.
      const double recomputing = plan.arena_floats > arena_limit_ ? 1.2 : 1;
      work += WorkOfPlan(graph_, plan) * recomputing;
      work += OfCriterion(batch, piece, plan);
    }
    if (mode_ == Mode::kTraining) work += Optimizer::WorkOfStep(graph_, plan, options_.step.optimizer, 1e6);
    return work;
  }

 private:
  std::vector<Members> Windows(Batch& batch) const {
    for (const Utterance* utterance : batch.utterances) batch.features.emplace_back(utterance->frames, 1);
    return PackWindows(batch, *model_.whisper, mode_ == Mode::kTraining);
  }

  Request RequestFor(const Batch& batch, Members piece) const {
    std::ranges::sort(piece, std::greater(), [&](int i) { return batch.utterances[i]->frames; });
    std::vector<int> lengths, heights;
    int tokens = 0;
    for (const int i : piece) {
      const Utterance& utterance = *batch.utterances[i];
      lengths.push_back(cut_.empty() ? utterance.frames
                                     : std::max(OutputFrames(whole_, utterance.frames), 1));
      if (utterance.height > 0) heights.push_back(utterance.height);
      tokens += static_cast<int>(utterance.target.size());
    }
    if (!model_.whisper) return WholeSequences(mode_, lengths, heights);
    return WindowRequest(mode_, *model_.whisper,
                         {tokens + static_cast<int>(model_.whisper->Prompt().size())});
  }

  Work OfCriterion(const Batch& batch, const Members& piece, const Plan& plan) const {
    constexpr double kPassesOverScores = 12, kStepsOfAState = 60, kStepsToPlanAStep = 1e5;
    const Shape& scores = plan.values[plan.outputs[0].value];
    Work work{.floats = kPassesOverScores * scores.rows() * scores.cols,
              .host = kStepsToPlanAStep * static_cast<double>(plan.steps.size())};
    for (const int i : model_.whisper ? Members() : piece) {
      const Utterance& utterance = *batch.utterances[i];
      work.host += kStepsOfAState * OutputFrames(whole_, utterance.frames) *
                   (2.0 * static_cast<double>(utterance.target.size()) + 1);
    }
    return work;
  }

  const LetterModel& model_;
  const Utterances& set_;
  const EpochOptions& options_;
  Mode mode_;
  int piece_size_;
  size_t arena_limit_;
  // Behind a frozen part, whose output is kept, only the rest runs.
  std::string cut_ =
      options_.utterances.feature_cache.empty() ? "" : FrozenPart::LastNode(model_, options_.utterances);
  Graph whole_ = model_.network.Shapes(), graph_ = model_.network.Shapes(cut_);
};

}  // namespace

double SecondsOfAnEpoch(const Device& device, const LetterModel& model, const Utterances& set,
                        const EpochOptions& options, Mode mode, int piece_size, size_t arena_limit) {
  std::vector<int> sizes;
  for (int i = 0; i < set.size(); ++i) sizes.push_back(SizeOf(set[i].frames, set[i].height));
  std::vector<Members> batches = mode == Mode::kTraining ? EpochBatches(sizes, options.batches, 0, INT32_MAX)
                                                         : SortedBatches(sizes, options.batches.batch_size);
  const auto size_of = [&](const Members& batch) {
    double size = 0;
    for (const int i : batch) size += sizes[i];
    return size;
  };
  std::ranges::sort(batches, {}, size_of);
  double total = 0;
  for (const Members& batch : batches) total += size_of(batch);

  const Speed speed = device.speed();
  const BatchWork work(model, set, options, mode, piece_size, arena_limit);
  const int count = static_cast<int>(batches.size());
  const double computing = SampledMean(count, [&](int i) { return speed.CoreSeconds(work.Of(batches[i])); }) /
                           SampledMean(count, [&](int i) { return size_of(batches[i]); });
  const double loading = SampledMean(set.size(),
                                     [&](int i) {
                                       const double start = ThreadSeconds();
                                       mode == Mode::kTraining ? set.Features(i, 1, 0.5) : set.Features(i);
                                       return ThreadSeconds() - start;
                                     }) /
                         SampledMean(set.size(), [&](int i) { return sizes[i]; });
  return total * (device.own_memory() ? std::max(computing, loading / std::max(options.loader_threads, 1))
                                      : (computing + loading) / speed.cores);
}

}  // namespace jebena

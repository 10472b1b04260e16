#include "train/chain/chain_plan.h"

#include "base/memory.h"

namespace jebena {

ChainPlan PlanChainStep(const Device& device, const Graph& graph, const DenominatorGraph& denominator,
                        const Request& request, const OptimizerOptions& optimizer, const MemoryLimit& limit,
                        int64_t least_fixed, double steps) {
  // A numerator graph as it is read, and as a trellis.
  constexpr int64_t kSupervisionBytesPerFrame = 1024;
  // One minibatch is in use, one is ready, one is being read, and one copy is on its way to the device.
  constexpr int kMinibatchesHeld = 4;
  const int sequences = static_cast<int>(request.lengths.size()), length = request.lengths[0];
  const int64_t frames = int64_t{sequences} * length, arcs = std::ssize(denominator.outgoing.arcs);
  const Workload load{.program = 24 << 20,
                      .examples = kMinibatchesHeld * frames * kSupervisionBytesPerFrame,
                      .input_copies = kMinibatchesHeld,
                      .criterion_model = 2 * arcs * int64_t{sizeof(DenominatorGraph::Arc)},
                      .criterion_scratch = device.ScratchBytes(denominator, sequences, length),
                      .least_fixed = least_fixed};
  MemoryPlan memory = PlanMemory(device, graph, optimizer, {&request, 1}, load, limit);
  if (memory.peak() > limit.bytes) {
    Fail(
        "minibatches of {} chunks of {} output frames need at least {}, even with recomputation, but {}; "
        "allow that much, or use a smaller minibatch, which trains a different model",
        sequences, length, FormatBytes(memory.peak()), limit.ToString());
  }
  // For each frame of a sequence: a vector's share of each arc in both directions, and the numerator's arcs.
  constexpr double kStepsOfAnArc = 0.6, kStepsOfAFrame = 6000, kPassesOverScores = 12;
  Work work = memory.passes;
  work += Optimizer::WorkOfStep(graph, MakePlan(graph, request), optimizer, steps);
  work += Work{.floats = kPassesOverScores * denominator.num_pdfs, .host = kStepsOfAFrame} *
          static_cast<double>(frames);
  (device.own_memory() ? work.floats : work.host) += kStepsOfAnArc * static_cast<double>(arcs * frames);
  return {memory, device.speed().Seconds(work)};
}

std::string ChainMemoryInWords(const ChainPlan& plan) {
  return fmt::format("{} chunks of {} output frames take {} at the peak {}, and about {:.0f} ms a step",
                     plan.largest.lengths.size(), plan.largest.lengths[0], FormatBytes(plan.peak()),
                     plan.Parts(), std::ceil(1000 * plan.seconds));
}

}  // namespace jebena

#include "train/chain/chain_plan.h"

#include "base/memory.h"

namespace jebena {

MemoryPlan PlanChainMemory(const Device& device, const Graph& graph, const DenominatorGraph& denominator,
                           const Request& request, const OptimizerOptions& optimizer,
                           const MemoryLimit& limit, int64_t least_fixed) {
  // A numerator graph as it is read, and as a trellis.
  constexpr int64_t kSupervisionBytesPerFrame = 1024;
  // One minibatch is in use, one is ready, one is being read, and one copy is on its way to the device.
  constexpr int kMinibatchesHeld = 4;
  // An arc of the denominator, at one frame of one sequence.
  constexpr double kWorkOfAnArc = 60;
  const int sequences = static_cast<int>(request.lengths.size()), length = request.lengths[0];
  const int64_t frames = int64_t{sequences} * length, arcs = std::ssize(denominator.outgoing.arcs);
  const Workload load{.program = 24 << 20,
                      .examples = kMinibatchesHeld * frames * kSupervisionBytesPerFrame,
                      .input_copies = kMinibatchesHeld,
                      .criterion_model = 2 * arcs * int64_t{sizeof(DenominatorGraph::Arc)},
                      .criterion_scratch = device.ScratchBytes(denominator, sequences, length),
                      .criterion_work = kWorkOfAnArc * static_cast<double>(arcs * frames),
                      .least_fixed = least_fixed};
  MemoryPlan memory = PlanMemory(device, graph, optimizer, {&request, 1}, load, limit);
  if (memory.peak() > limit.bytes) {
    Fail(
        "minibatches of {} chunks of {} output frames need at least {}, even with recomputation, but {}; "
        "allow that much, or use a smaller minibatch, which trains a different model",
        sequences, length, FormatBytes(memory.peak()), limit.ToString());
  }
  return memory;
}

std::string ChainMemoryInWords(const MemoryPlan& plan) {
  return fmt::format("{} chunks of {} output frames take {} at the peak {}, and about {:.0f} ms a step",
                     plan.largest.lengths.size(), plan.largest.lengths[0], FormatBytes(plan.peak()),
                     plan.Parts(), std::ceil(1000 * plan.seconds[0]));
}

}  // namespace jebena

#include "train/memory_plan.h"

#include "base/memory.h"
#include "nnet/plan_memory.h"

namespace jebena {
namespace {

constexpr int64_t kFloat = sizeof(float);
// Code, thread stacks, buffers and the allocator's slack.
constexpr int64_t kProgramBytes = 24 << 20;
// A numerator graph as it is read, and as a trellis.
constexpr int64_t kSupervisionBytesPerFrame = 1024;
// One minibatch is in use, one is ready, one is being read, and one copy is on its way to the device.
constexpr int64_t kMinibatchesHeld = 4;
// In the units of PlanWork: an arc of the denominator, at one frame of one sequence.
constexpr double kWorkOfAnArc = 60;

int64_t ModelBytes(const Network& network, const OptimizerOptions& optimizer) {
  int64_t all = 0, largest = 0;
  for (const NamedComponent& entry : network.components) {
    const auto* affine = std::get_if<Affine>(&entry.component);
    const int64_t bytes = affine == nullptr ? 0 : std::ssize(affine->parameters.values()) * kFloat;
    all += bytes;
    largest = std::max(largest, bytes);
  }
  // Saving copies one component twice.
  return all + 2 * largest + Optimizer::StateBytes(network, optimizer);
}

}  // namespace

MemoryLimit MemoryLimit::Parse(const std::string& text) {
  if (text.empty()) return {FreeMemory(), false};
  return {InContext("--max-memory", [&] { return ParseBytes(text); }), true};
}

MemoryLimit MemoryLimit::For(const Device& device, const std::string& text) {
  const MemoryLimit wish = Parse(text);
  const std::optional<OwnMemory> gpu = device.own_memory();
  if (!gpu) return wish;
  const bool binds = wish.given && wish.bytes <= gpu->free;
  return {binds ? wish.bytes : gpu->free, binds, true};
}

std::string MemoryLimit::ToString() const {
  const char* name = given ? "--max-memory" : of_gpu ? "the GPU's free memory" : "the free memory";
  return fmt::format("{} is {}", name, FormatBytes(bytes));
}

void MemoryPlan::MoveToGpu(const OwnMemory& gpu, int64_t model_on_gpu) {
  beside_gpu = gpu.on_host + program + model + std::exchange(examples, 0);
  program = gpu.overhead;
  model = model_on_gpu;
}

std::string MemoryPlan::ToString() const {
  std::string text = fmt::format(
      "{} chunks of {} output frames take {} at the peak (activations {}, model and optimiser {}, scratch "
      "{}, examples {}, program {})",
      sequences, frames, FormatBytes(peak()), FormatBytes(activations), FormatBytes(model),
      FormatBytes(scratch + replay), FormatBytes(examples), FormatBytes(program));
  if (beside_gpu > 0) text += fmt::format(" on the GPU and {} on the host", FormatBytes(beside_gpu));
  if (recomputed_share > 0)
    text += fmt::format(", with {:.0f}% more work to recompute activations", 100 * recomputed_share);
  return text + fmt::format(", and about {:.0f} ms a step", std::ceil(1000 * seconds_per_step));
}

MemoryPlan PlanMemory(const Device& device, const Network& network, const DenominatorGraph& denominator,
                      const Request& request, const OptimizerOptions& optimizer, const MemoryLimit& limit,
                      int64_t least_fixed) {
  Plan plan = MakePlan(network, request);
  MemoryPlan memory;
  memory.sequences = static_cast<int>(request.lengths.size());
  memory.frames = request.lengths[0];
  const int64_t frames = int64_t{memory.sequences} * memory.frames,
                arcs = std::ssize(denominator.outgoing.arcs);

  memory.program = kProgramBytes;
  memory.model =
      ModelBytes(network, optimizer) + 2 * arcs * static_cast<int64_t>(sizeof(DenominatorGraph::Arc));
  memory.examples = kMinibatchesHeld * frames * kSupervisionBytesPerFrame;
  for (const Plan::Port& port : plan.inputs) {
    const Plan::Value& input = plan.values[port.value];
    memory.examples += kMinibatchesHeld * input.layout.rows() * (input.cols + 3) * kFloat;
  }
  if (const auto gpu = device.own_memory())
    memory.MoveToGpu(*gpu, network.NumParameters() * kFloat + Optimizer::StateBytes(network, optimizer));
  memory.scratch = device.ScratchBytes(denominator, memory.sequences, memory.frames) +
                   Optimizer::ScratchBytes(network, plan);
  memory.scratch += std::max<int64_t>(least_fixed - memory.fixed(), 0);

  const double plain_work = PlanWork(plan);
  const bool fits = EconomizeArena(plan, std::max<int64_t>(limit.bytes - memory.fixed(), 0) / kFloat, device);
  memory.activations = static_cast<int64_t>(plan.arena_floats) * kFloat;
  if (!fits) {
    Fail(
        "minibatches of {} chunks of {} output frames need at least {}, even with recomputation, but {}; "
        "allow that much, or use a smaller minibatch, which trains a different model",
        memory.sequences, memory.frames, FormatBytes(memory.peak()), limit.ToString());
  }
  if (const auto gpu = device.own_memory(); gpu && memory.peak() + gpu->replay <= limit.bytes)
    memory.replay = gpu->replay;
  memory.recomputed_share = PlanWork(plan) / plain_work - 1;
  memory.seconds_per_step =
      (PlanWork(plan) + kWorkOfAnArc * static_cast<double>(arcs * frames)) / device.NominalFlops();
  return memory;
}

}  // namespace jebena

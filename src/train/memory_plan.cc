#include "train/memory_plan.h"

#include "base/memory.h"
#include "engine/plan_memory.h"
#include "engine/plan_time.h"

namespace jebena {
namespace {

constexpr int64_t kFloat = sizeof(float);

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

std::string MemoryPlan::Parts() const {
  std::string text =
      fmt::format("(activations {}, model and optimiser {}, scratch {}, examples {}, program {})",
                  FormatBytes(activations), FormatBytes(model), FormatBytes(scratch + replay),
                  FormatBytes(examples), FormatBytes(program));
  if (beside_gpu > 0) text += fmt::format(" on the GPU and {} on the host", FormatBytes(beside_gpu));
  if (recomputed_share > 0)
    text += fmt::format(", with {:.0f}% more work to recompute activations", 100 * recomputed_share);
  return text;
}

MemoryPlan PlanMemory(const Device& device, const Graph& graph, const OptimizerOptions& optimizer,
                      std::span<const Request> requests, const Workload& load, const MemoryLimit& limit) {
  int64_t parameters = 0, largest = 0, tables = 0, inputs = 0, optimizer_scratch = 0;
  for (const Parameter* parameter : graph.parameters) {
    const int64_t bytes = std::ssize(parameter->values.values()) * kFloat;
    parameters += bytes;
    largest = std::max(largest, bytes);
  }
  std::vector<Plan> plans;
  for (const Request& request : requests) {
    const Plan& plan = plans.emplace_back(
        MakePlan(graph, request, optimizer.is_natural() ? kNoHalves : device.halves_from()));
    int64_t own_tables = 0, own_inputs = 0;
    for (const Plan::Step& step : plan.steps) own_tables += step.needs.table_bytes;
    // An example's row also has its index.
    for (const Plan::Port& port : plan.inputs)
      own_inputs += plan.values[port.value].rows() * (plan.values[port.value].cols + 3L) * kFloat;
    tables = std::max(tables, own_tables);
    inputs = std::max(inputs, own_inputs);
    optimizer_scratch = std::max(optimizer_scratch, Optimizer::ScratchBytes(graph, plan, optimizer));
  }

  const int64_t state = Optimizer::BytesFor(graph, optimizer).state;
  // Saving copies one matrix, twice.
  MemoryPlan memory{.program = load.program + tables,
                    .model = load.model_copies * parameters + 2 * largest +
                             std::max(state, load.copies_at_start * parameters) + load.criterion_model,
                    .examples = load.examples + load.input_copies * inputs,
                    .scratch = load.criterion_scratch + optimizer_scratch};
  const std::optional<OwnMemory> gpu = device.own_memory();
  if (gpu) {
    // The program, the examples and copies of the model stay on the host.
    memory.beside_gpu = gpu->on_host + memory.program + memory.model + std::exchange(memory.examples, 0);
    memory.program = gpu->overhead;
    memory.model = parameters + state;
  }
  memory.scratch += std::max<int64_t>(load.least_fixed - memory.fixed(), 0);

  for (Plan& plan : plans) {
    const double plain_work = PlanWork(plan);
    EconomizeArena(plan, memory.ArenaLimit(limit), device);
    const int64_t bytes = static_cast<int64_t>(plan.arena_floats) * kFloat;
    if (bytes <= memory.activations) continue;
    memory.activations = bytes;
    memory.largest = plan.request;
    memory.passes = WorkOfPlan(graph, plan);
    memory.recomputed_share = PlanWork(plan) / plain_work - 1;
  }
  if (gpu && memory.peak() + gpu->replay <= limit.bytes) memory.replay = gpu->replay;
  return memory;
}

}  // namespace jebena

#include "engine/engine.h"

#include "base/log.h"
#include "engine/plan_memory.h"

namespace jebena {

Engine::Engine(Device& device, Graph graph) : device_(device), graph_(std::move(graph)) {
  for (Parameter* parameter : graph_.parameters) {
    Matrix& host = parameter->values;
    if (device_.own_memory()) {
      device_.Upload(host, parameters_.emplace_back(device_, host.rows(), host.cols()).view());
    } else {
      parameters_.emplace_back(host);
    }
  }
}

void Engine::DownloadParameters() {
  if (!device_.own_memory()) return;
  for (size_t i = 0; i < parameters_.size(); ++i)
    device_.Download(parameters_[i].view(), graph_.parameters[i]->values);
  device_.Synchronize();
}

void Engine::LimitArena(size_t floats) {
  arena_limit_ = floats;
  if (arena_floats_ <= floats) return;
  computations_.clear();
  arena_.reset();
  arena_floats_ = 0;
}

// Batches of whole sequences are each planned anew, so a choice of what to recompute is tried again first.
void Engine::Fit(Plan& plan) {
  if (plan.request.whole_sequences && plan.arena_floats > arena_limit_ &&
      last_recomputed_.size() == plan.values.size()) {
    Plan as_before = plan;
    for (size_t i = 0; i < plan.values.size(); ++i) as_before.values[i].recomputed = last_recomputed_[i];
    AssignMemory(as_before);
    if (as_before.arena_floats <= arena_limit_) plan = std::move(as_before);
  }
  EconomizeArena(plan, arena_limit_, device_);
  if (std::ranges::none_of(plan.values, &Plan::Value::recomputed)) return;
  last_recomputed_.clear();
  for (const Plan::Value& value : plan.values) last_recomputed_.push_back(value.recomputed);
}

Computation& Engine::Prepare(const Request& request, const Plan* ready) {
  constexpr size_t kPlansKept = 64, kPlansWithTablesKept = 4;
  const auto suits = [&](const Plan& plan) {
    return plan.request == request && plan.halves_from == halves_from();
  };
  const auto known = std::ranges::find_if(computations_, suits, &Computation::plan);
  if (known != computations_.end()) {
    computations_.splice(computations_.begin(), computations_, known);
    return computations_.front();
  }
  JEBENA_CHECK(ready == nullptr || suits(*ready));
  Plan plan = ready != nullptr ? *ready : MakePlan(graph_, request, halves_from());
  Fit(plan);
  LogVerbose(1, "Planned {} sequences of up to {} frames: {} steps in {:.1f} MB", request.lengths.size(),
             request.lengths[0], plan.steps.size(),
             static_cast<double>(plan.arena_floats * sizeof(float)) / 1e6);
  int ones = 0;
  for (const Plan::Step& step : plan.steps) ones = std::max(ones, step.needs.ones);
  // Batches of whole sequences seldom have the same lengths twice.
  if (request.whole_sequences) computations_.clear();
  if (plan.arena_floats > arena_floats_) {
    computations_.clear();
    arena_.reset();
    arena_ = device_.Allocate(plan.arena_floats);
    arena_floats_ = plan.arena_floats;
  }
  if (ones > ones_.view().rows()) {
    computations_.clear();
    device_.Fill(1, ones_.Reshape(device_, ones, 1));
  }
  // A plan that does not repeat keeps tables for its ops, and a long recording would try every length.
  const size_t kept = plan.repeats || request.mode != Mode::kInference ? kPlansKept : kPlansWithTablesKept;
  while (computations_.size() >= kept) computations_.pop_back();
  return computations_.emplace_front(std::move(plan), device_, parameters_, arena_.get(), ones_.view());
}

}  // namespace jebena

#include "engine/plan_memory.h"

#include <cmath>
#include <utility>

namespace jebena {
namespace {

using Step = Plan::Step;

std::vector<int> ForwardReads(const Step& step) {
  std::vector<int> values = step.inputs;
  for (const Link& link : step.links) values.push_back(link.value);
  return values;
}

std::vector<int> BackwardReads(const Step& step) {
  std::vector<int> values;
  if (step.needs.keeps_inputs) values = step.op->reads_terms() ? ForwardReads(step) : step.inputs;
  if (step.needs.keeps_output) values.push_back(step.output);
  return values;
}

// A recomputed value is made again just before it is first needed, and then kept while it is.
void OrderBackwardPass(Plan& plan) {
  std::vector<int> pending_step(plan.values.size(), Plan::kNone);
  for (int i = 0; i < std::ssize(plan.steps); ++i) {
    const Step& step = plan.steps[i];
    if (plan.values[step.output].recomputed) pending_step[step.output] = i;
    if (step.temporary != Plan::kNone)
      plan.values[step.temporary].recomputed = plan.values[step.output].recomputed;
  }
  plan.backward.clear();
  const auto provide = [&](const auto& self, const std::vector<int>& values) -> void {
    for (const int value : values) {
      const int step = std::exchange(pending_step[value], Plan::kNone);
      if (step == Plan::kNone) continue;
      self(self, ForwardReads(plan.steps[step]));
      plan.backward.push_back({step, true});
    }
  };
  for (int i = static_cast<int>(plan.steps.size()) - 1; i >= 0; --i) {
    if (!plan.values[plan.steps[i].output].has_gradient) continue;
    provide(provide, BackwardReads(plan.steps[i]));
    plan.backward.push_back({i, false});
  }
}

// The clock ticks for the inputs, each forward step, the objective, and each action of the backward pass.
struct Lifetime {
  void Include(int time) {
    begin = std::min(begin, time);
    end = std::max(end, time);
  }

  size_t* offset = nullptr;
  size_t floats = 0;
  int begin = INT32_MAX, end = -1;
};

std::vector<Lifetime> Lifetimes(Plan& plan) {
  constexpr size_t kAlignment = 16;
  enum Role : size_t { kData, kSecondData, kGradient, kRoles };
  std::vector<Lifetime> lifetimes;
  for (Plan::Value& value : plan.values) {
    const auto add = [&](size_t& offset, int half_stride) {
      const size_t floats = value.has_indices ? 0
                            : half_stride > 0 ? HalfLayout::Floats(value.rows(), half_stride)
                                              : size_t{1} * value.rows() * value.cols;
      lifetimes.push_back({&offset, (floats / kAlignment + 1) * kAlignment});
    };
    add(value.data_offset, value.half_stride);
    add(value.second_data_offset, value.half_stride);
    add(value.gradient_offset, value.gradient_half_stride);
  }
  int now = 0;
  const auto use = [&](int value, Role role) {
    if (value == Plan::kNone || (role == kGradient && !plan.values[value].has_gradient)) return;
    if (role == kSecondData && !plan.values[value].recomputed) role = kData;
    lifetimes[kRoles * value + role].Include(now);
  };
  const auto use_all_of = [&](const Step& step, Role role) {
    for (const int value : ForwardReads(step)) use(value, role);
    use(step.output, role);
    use(step.temporary, role);
    use(step.kept, kData);
  };

  for (const Plan::Port& port : plan.inputs) use(port.value, kData);
  for (const Step& step : plan.steps) {
    ++now;
    use_all_of(step, kData);
  }
  ++now;
  for (const Plan::Port& port : plan.outputs) {
    use(port.value, kData);
    use(port.value, kGradient);
  }
  for (const Plan::Action& action : plan.backward) {
    ++now;
    const Step& step = plan.steps[action.step];
    use_all_of(step, action.recompute ? kSecondData : kGradient);
    if (action.recompute) continue;
    for (const int spare : step.spares) use(spare, kGradient);
    for (const int value : BackwardReads(step)) use(value, kSecondData);
  }
  std::erase_if(lifetimes, [](const Lifetime& lifetime) { return lifetime.end < 0; });
  return lifetimes;
}

// A smooth stand-in for the peak of live memory. The true peak can be reached at several moments, and then no
// single change lowers it.
double Pressure(Plan& plan) {
  constexpr double kSharpness = 16;
  OrderBackwardPass(plan);
  std::vector<double> changes(plan.steps.size() + plan.backward.size() + 3);
  for (const Lifetime& lifetime : Lifetimes(plan)) {
    changes[lifetime.begin] += static_cast<double>(lifetime.floats);
    changes[lifetime.end + 1] -= static_cast<double>(lifetime.floats);
  }
  double live = 0, sum = 0;
  for (const double change : changes) sum += std::pow(live += change, kSharpness);
  return std::pow(sum, 1 / kSharpness);
}

double ForwardWork(const Plan& plan, const Step& step) {
  constexpr double kWorkOfAnElement = 100;
  const Plan::Value& output = plan.values[step.output];
  return kWorkOfAnElement * output.rows() * output.cols + 2 * static_cast<double>(step.needs.products);
}

// Marks the value that saves the most for its work; false if none saves anything. Finding it takes the square
// of the steps, so a long plan has several marked at a time.
bool RecomputeMore(Plan& plan, bool widening_products_only) {
  const double pressure = Pressure(plan);
  std::vector<std::pair<double, int>> returns;
  for (const Step& step : plan.steps) {
    Plan::Value& value = plan.values[step.output];
    const bool widens = step.op->reads_terms() && step.links[0].cols < value.cols;
    if (value.recomputed || (widening_products_only && !widens)) continue;
    value.recomputed = true;
    const double saving_per_work = (pressure - Pressure(plan)) / ForwardWork(plan, step);
    value.recomputed = false;
    if (saving_per_work > 0) returns.emplace_back(-saving_per_work, step.output);
  }
  std::ranges::sort(returns);
  const size_t hundreds = plan.steps.size() / 100;
  returns.resize(std::min(returns.size(), 1 + hundreds * hundreds));
  for (const auto& [loss, value] : returns) plan.values[value].recomputed = true;
  return !returns.empty();
}

// An element-wise step that keeps its input can give its output again for next to nothing, as GELU and layer
// norm do for the products behind them.
void RecomputeFromKeptInputs(Plan& plan) {
  for (const Step& step : plan.steps) {
    const bool is_cheap =
        step.needs.products == 0 && step.links.empty() && step.op->time_map().reach == TimeMap::kFrame;
    if (is_cheap && step.needs.keeps_inputs) plan.values[step.output].recomputed = true;
  }
  AssignMemory(plan);
}

}  // namespace

// Largest first, each at the lowest offset that is free for all of its lifetime.
void AssignMemory(Plan& plan) {
  OrderBackwardPass(plan);
  std::vector<Lifetime> waiting = Lifetimes(plan), placed;
  std::ranges::stable_sort(waiting, std::greater(), &Lifetime::floats);
  plan.arena_floats = 0;
  for (const Lifetime& next : waiting) {
    size_t offset = 0;
    for (const Lifetime& other : placed) {
      if (other.end < next.begin || next.end < other.begin) continue;
      if (offset + next.floats <= *other.offset) break;
      offset = std::max(offset, *other.offset + other.floats);
    }
    *next.offset = offset;
    plan.arena_floats = std::max(plan.arena_floats, offset + next.floats);
    placed.insert(std::ranges::upper_bound(placed, offset, {}, [](const Lifetime& l) { return *l.offset; }),
                  next);
  }
}

bool FitArena(Plan& plan, size_t limit_floats) {
  if (plan.arena_floats <= limit_floats) return true;
  const Plan plain = plan;
  // Activations are the cheapest to make again, but bypasses chain them, so that all come back at once. For a
  // tight limit it is better to begin with the products between them.
  for (const bool products_first : {false, true}) {
    Plan trial = plain;
    while (plan.arena_floats > limit_floats &&
           ((products_first && RecomputeMore(trial, true)) || RecomputeMore(trial, false))) {
      AssignMemory(trial);
      if (trial.arena_floats < plan.arena_floats) plan = trial;
    }
  }
  return plan.arena_floats <= limit_floats;
}

bool EconomizeArena(Plan& plan, size_t limit_floats, const Device& device) {
  constexpr size_t kSmallFloats = (200 << 20) / sizeof(float);
  constexpr double kMostWork = 1.03;
  if (device.own_memory() || plan.backward.empty() || plan.arena_floats <= kSmallFloats)
    return FitArena(plan, limit_floats);
  const double most_work = kMostWork * PlanWork(plan);
  Plan best = plan, trial = plan;
  // The search pays only for a plan that is used again and again.
  if (!plan.repeats) {
    RecomputeFromKeptInputs(trial);
    if (trial.arena_floats < best.arena_floats) best = trial;
  }
  while (plan.repeats && best.arena_floats > kSmallFloats && RecomputeMore(trial, false)) {
    AssignMemory(trial);
    if (PlanWork(trial) > most_work) break;
    if (trial.arena_floats < best.arena_floats) best = trial;
  }
  if (best.arena_floats > limit_floats) return FitArena(plan, limit_floats);
  plan = std::move(best);
  return true;
}

double PlanWork(const Plan& plan) {
  double work = 0;
  for (const Step& step : plan.steps) work += ForwardWork(plan, step);
  for (const Plan::Action& action : plan.backward)
    work += (action.recompute ? 1 : 2) * ForwardWork(plan, plan.steps[action.step]);
  return work;
}

}  // namespace jebena

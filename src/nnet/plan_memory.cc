// Packs a plan's matrices into the arena by their lifetimes.
#include "nnet/plan.h"

namespace jebena {
namespace {

// With S steps, the clock shows i during the forward pass of step i, S during the objective, and 2S - i
// during the backward pass.
struct Lifetime {
  void Include(int time) {
    begin = std::min(begin, time);
    end = std::max(end, time);
  }

  size_t* offset = nullptr;
  size_t floats = 0;
  int begin = INT32_MAX, end = INT32_MIN;
};

std::vector<Lifetime> Lifetimes(Plan& plan) {
  constexpr size_t kAlignment = 16;
  std::vector<Lifetime> lifetimes;
  for (Plan::Value& value : plan.values) {
    const size_t floats =
        (static_cast<size_t>(value.layout.rows()) * value.cols / kAlignment + 1) * kAlignment;
    lifetimes.push_back({&value.data_offset, floats});
    lifetimes.push_back({&value.gradient_offset, floats});
  }
  const auto use_data = [&](int value, int time) {
    if (value != Plan::kNone) lifetimes[2 * static_cast<size_t>(value)].Include(time);
  };
  const auto use_gradient = [&](int value, int time) {
    if (value != Plan::kNone && plan.values[value].has_gradient) {
      lifetimes[2 * static_cast<size_t>(value) + 1].Include(time);
    }
  };
  const int middle = static_cast<int>(plan.steps.size());
  for (const Plan::Port& port : plan.inputs) use_data(port.value, -1);
  for (const Plan::Port& port : plan.outputs) {
    use_data(port.value, middle);
    use_gradient(port.value, middle);
  }
  for (int i = 0; i < middle; ++i) {
    const Plan::Step& step = plan.steps[i];
    for (const int value : {step.output, step.input, step.scratch}) use_data(value, i);
    for (const Plan::Link& link : step.links) use_data(link.value, i);
    if (!plan.values[step.output].has_gradient) continue;

    const int back = 2 * middle - i;
    use_gradient(step.output, back);
    use_gradient(step.input, back);
    use_data(step.scratch, back);
    if (step.kind == Plan::Step::kLogSoftmax) use_data(step.output, back);
    if (step.kind == Plan::Step::kActivation || step.kind == Plan::Step::kNormalize)
      use_data(step.input, back);
    for (const Plan::Link& link : step.links) {
      use_gradient(link.value, back);
      if (step.kind == Plan::Step::kAffine) use_data(link.value, back);
    }
  }
  std::erase_if(lifetimes, [](const Lifetime& lifetime) { return lifetime.begin > lifetime.end; });
  return lifetimes;
}

}  // namespace

// Largest first, each at the lowest offset that is free for all of its lifetime.
void AssignMemory(Plan& plan) {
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

}  // namespace jebena

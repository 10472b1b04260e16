#include "engine/plan_time.h"

namespace jebena {
namespace {

Work WorkOfStep(const Graph& graph, const Plan& plan, const Plan::Step& step) {
  const auto size = [&](int value) {
    return value == Plan::kNone ? 0 : 1.0 * plan.values[value].rows() * plan.values[value].cols;
  };
  Work work{.floats = size(step.output) + size(step.kept) + static_cast<double>(step.needs.more_floats)};
  (step.needs.rounds ? work.flops : work.unrounded_flops) = 2 * static_cast<double>(step.needs.products);
  for (const int input : step.inputs) work.floats += size(input);
  for (const Link& link : step.links) work.floats += 1.0 * link.rows * link.cols;
  for (const int i : step.parameters)
    work.floats +=
        step.needs.products > 0 ? static_cast<double>(graph.parameters[i]->values.values().size()) : 0;
  return work;
}

}  // namespace

// Going backward, the input's gradient and the parameter's each cost about a forward pass.
Work WorkOfPlan(const Graph& graph, const Plan& plan) {
  Work work;
  for (const Plan::Step& step : plan.steps) work += WorkOfStep(graph, plan, step);
  for (const Plan::Action& action : plan.backward) {
    const Plan::Step& step = plan.steps[action.step];
    const auto has_gradient = [&](int value) { return plan.values[value].has_gradient; };
    const bool goes_on = std::ranges::any_of(step.inputs, has_gradient) ||
                         std::ranges::any_of(step.links, has_gradient, &Link::value);
    const bool does_both = goes_on && (step.learns || step.parameters.empty());
    work += WorkOfStep(graph, plan, step) * (does_both && !action.recompute ? 2 : 1);
  }
  return work;
}

}  // namespace jebena

#include "engine/plan_halves.h"

namespace jebena {
namespace {

struct Readers {
  void Add(Needs::Halves reader) {
    all_take_halves = all_take_halves && reader.takes_inputs;
    // Gradients from several would have to be summed.
    one_gives_halves = count++ == 0 && reader.gives_dx;
  }

  int count = 0;
  bool all_take_halves = true, one_gives_halves = false, may_add_a_bias = false;
};

}  // namespace

void ChooseHalves(Plan& plan) {
  std::vector<Readers> readers(plan.values.size());
  for (const Plan::Port& port : plan.outputs) readers[port.value].Add({});
  for (const Plan::Step& step : plan.steps) {
    for (const int input : step.inputs) readers[input].Add(step.needs.halves);
    for (const Link& link : step.links) {
      const Plan::Value& source = plan.values[link.value];
      const bool is_whole = link.rows == source.rows() && link.cols == source.cols && link.scale == 1;
      readers[link.value].Add(is_whole ? step.needs.halves : Needs::Halves());
      readers[link.value].may_add_a_bias = true;
    }
  }
  for (const Plan::Step& step : plan.steps) {
    Plan::Value& value = plan.values[step.output];
    const Readers& own = readers[step.output];
    if (value.cols % HalfLayout::kSide != 0) continue;
    if (step.needs.halves.gives_y && own.all_take_halves)
      value.half_stride = value.cols + (own.may_add_a_bias ? HalfLayout::kGap : 0);
    if (step.needs.halves.takes_dy && own.one_gives_halves) value.gradient_half_stride = value.cols;
  }
}

}  // namespace jebena

#include "nnet/plan.h"

#include <numeric>
#include <set>
#include <utility>

#include "base/overloaded.h"
#include "compute/operands.h"
#include "nnet/plan_memory.h"
#include "nnet/winograd.h"

namespace jebena {
namespace {

void AddDemand(Demand& demand, int time, int sequences) { demand[time] = std::max(demand[time], sequences); }

Demand DemandOf(const std::vector<int>& lengths, const std::vector<int>& heights, int first_time,
                int time_step) {
  Demand demand;
  int rows = std::accumulate(heights.begin(), heights.end(), 0);
  for (int frame = 0, sequences = static_cast<int>(lengths.size()); frame < lengths[0]; ++frame) {
    while (lengths[sequences - 1] <= frame) rows -= heights[--sequences];
    demand.emplace_hint(demand.end(), first_time + frame * time_step, rows);
  }
  return demand;
}

class Lowering {
 public:
  Lowering(const Network& network, const Request& request)
      : network_(network),
        demands_(network.nodes.size()),
        heights_(network.nodes.size(), std::vector(request.lengths.size(), 1)),
        readers_(network.nodes.size()),
        bindings_(network.nodes.size()) {
    plan_.request = request;
  }

  Plan Run() {
    const Request& request = plan_.request;
    JEBENA_CHECK(!request.lengths.empty() && request.lengths.back() > 0 && request.time_step > 0);
    JEBENA_CHECK(std::ranges::is_sorted(request.lengths, std::greater()));
    std::vector<int> targets;
    for (const std::string& name : request.outputs) {
      if (network_.DimOf(Node::kOutput, name) < 0) Fail("the network has no output node '{}'", name);
      targets.push_back(network_.NodeIndex(name));
    }
    const std::vector<int> order = network_.DependencyOrder(targets);
    request.whole_sequences ? DemandAllFrames(order) : DemandNeededFrames(order, targets);
    for (const int index : order) CountReaders(index);
    for (const int index : order) bindings_[index] = Lower(index);
    for (const int index : targets)
      plan_.outputs.push_back({network_.nodes[index].name, bindings_[index].value});
    AssignMemory(plan_);
    return std::move(plan_);
  }

 private:
  using Step = Plan::Step;
  using Link = Plan::Link;

  // Where a node's numbers are. Nodes that compute nothing share the value of the node that they read.
  struct Binding {
    int value = Plan::kNone;
    int first_col = 0, cols = 0;
    bool exclusive = true;  // The value has no reader but the one reader of this node.
  };

  bool training() const { return plan_.request.mode == Mode::kTraining; }
  RowLayout LayoutOf(const Demand& demand) const { return {demand, plan_.request.time_step}; }

  // The times at which a node's descriptor is evaluated.
  Demand InputDemand(int index) const {
    const Node& node = network_.nodes[index];
    if (node.kind != Node::kComponent) return demands_[index];
    Demand demand;
    for (const int offset :
         TimeOffsets(network_.components[network_.ComponentIndex(node.component)].component)) {
      for (const auto& [time, sequences] : demands_[index]) AddDemand(demand, time + offset, sequences);
    }
    return demand;
  }

  void PassDemandDown(int index) {
    const Demand demand = InputDemand(index);
    for (const std::vector<Term>& part : network_.nodes[index].input.parts) {
      for (const Term& term : part) {
        const int source = network_.NodeIndex(term.node);
        for (const auto& [time, sequences] : demand)
          AddDemand(demands_[source], term.SourceTime(time), sequences);
      }
    }
  }

  void DemandNeededFrames(const std::vector<int>& order, const std::vector<int>& targets) {
    const Request& request = plan_.request;
    for (const int index : targets)
      demands_[index] = DemandOf(request.lengths, heights_[index], request.first_time, request.time_step);
    for (auto index = order.rbegin(); index != order.rend(); ++index) PassDemandDown(*index);
  }

  void DemandAllFrames(const std::vector<int>& order) {
    JEBENA_CHECK(plan_.request.first_time == 0 && plan_.request.time_step == 1);
    std::vector<std::vector<int>> lengths(network_.nodes.size());
    for (const int input_frames : plan_.request.lengths) {
      const std::vector<int> frames = FramesOfNodes(network_, order, input_frames);
      for (const int index : order) {
        if (frames[index] == 0)
          Fail("{} frames are too few for '{}'", input_frames, network_.nodes[index].name);
        lengths[index].push_back(frames[index]);
      }
    }
    for (size_t n = 0; n < plan_.request.heights.size(); ++n) {
      const std::vector<int> heights = HeightsOfNodes(network_, order, plan_.request.heights[n]);
      for (const int index : order) {
        if ((heights_[index][n] = heights[index]) == 0)
          Fail("a height of {} is too low for '{}'", plan_.request.heights[n], network_.nodes[index].name);
      }
    }
    for (const int index : order) demands_[index] = DemandOf(lengths[index], heights_[index], 0, 1);
  }

  void CountReaders(int index) {
    for (const std::vector<Term>& part : network_.nodes[index].input.parts) {
      for (const Term& term : part) ++readers_[network_.NodeIndex(term.node)];
    }
  }

  Binding BindingOf(const Term& term) const {
    const int index = network_.NodeIndex(term.node);
    Binding binding = bindings_[index];
    binding.exclusive = binding.exclusive && readers_[index] == 1;
    return binding;
  }

  Binding Whole(int value) const { return {value, 0, plan_.values[value].cols}; }
  bool IsWhole(const Binding& binding) const { return binding.cols == plan_.values[binding.value].cols; }
  static bool IsPlain(const Term& term) { return term.offset == 0 && !term.fixed_time && term.scale == 1; }
  static bool IsPlain(const Descriptor& d) {
    return d.parts.size() == 1 && d.parts[0].size() == 1 && IsPlain(d.parts[0][0]);
  }
  // Whether the term's value can serve as a step's own input, uncopied.
  bool IsOwnable(const Term& term, const RowLayout& layout) const {
    const Binding binding = BindingOf(term);
    return IsPlain(term) && binding.exclusive && IsWhole(binding) &&
           plan_.values[binding.value].layout == layout;
  }
  // Whether the term is whole rows of a value, each used once, and none of them beyond a sequence's end.
  bool IsShift(const Term& term) const {
    return !term.fixed_time && IsWhole(BindingOf(term)) &&
           (term.offset == 0 || !plan_.request.whole_sequences);
  }

  int AddValue(RowLayout layout, int cols) {
    plan_.values.push_back({.layout = std::move(layout), .cols = cols});
    return static_cast<int>(plan_.values.size()) - 1;
  }

  int AddTemporary(size_t floats) {
    constexpr int kCols = 1024;
    const int value = AddValue({{{0, static_cast<int>(floats / kCols + 1)}}, 1}, kCols);
    plan_.values[value].has_gradient = training();
    return value;
  }

  int AddStep(Step step, RowLayout layout, int cols) {
    const int output = step.output = AddValue(std::move(layout), cols);
    bool& has_gradient = plan_.values[output].has_gradient;
    has_gradient = step.input != Plan::kNone && plan_.values[step.input].has_gradient;
    for (const Link& link : step.links) has_gradient = has_gradient || plan_.values[link.value].has_gradient;
    if (training() && step.component != Plan::kNone)
      has_gradient = has_gradient || IsTrainable(network_.components[step.component].component);
    plan_.steps.push_back(std::move(step));
    return output;
  }

  // Links the rows of `layout` to those of `source` at the term's times, in runs as long as possible. Only
  // whole sequences have rows with no source.
  void AddLinks(const Binding& source, const Term& term, const RowLayout& layout, int col,
                std::vector<Link>& links) const {
    const size_t earlier = links.size();
    for (const RowLayout::Slot& slot : layout.slots()) {
      const RowLayout::Slot* from = plan_.values[source.value].layout.Find(term.SourceTime(slot.time));
      if (from == nullptr) continue;
      const int rows = std::min(slot.sequences, from->sequences);
      if (links.size() > earlier && links.back().source_row + links.back().rows == from->first_row &&
          links.back().row + links.back().rows == slot.first_row) {
        links.back().rows += rows;
      } else {
        links.push_back({source.value, from->first_row, source.first_col, slot.first_row, col, rows,
                         source.cols, term.scale});
      }
    }
    // A term that is all padding must still tie its source's gradient to this step.
    if (links.size() == earlier)
      links.push_back({source.value, 0, source.first_col, 0, col, 0, source.cols, term.scale});
  }

  // A value in exactly this layout that nothing else reads.
  int Own(const Descriptor& descriptor, const RowLayout& layout) {
    if (IsPlain(descriptor) && IsOwnable(descriptor.parts[0][0], layout)) {
      return BindingOf(descriptor.parts[0][0]).value;
    }
    if (const int fused = FuseBypass(descriptor, layout); fused != Plan::kNone) return fused;
    Step step;
    int col = 0;
    for (const std::vector<Term>& part : descriptor.parts) {
      for (const Term& term : part) AddLinks(BindingOf(term), term, layout, col, step.links);
      col += BindingOf(part[0]).cols;
    }
    return AddStep(std::move(step), layout, col);
  }

  // The activation that was the last step, if it made this value and has no bypass yet.
  Step* OpenActivation(int value) {
    Step* last = plan_.steps.empty() ? nullptr : &plan_.steps.back();
    return last && last->output == value && last->kind == Step::kActivation && last->links.empty() ? last
                                                                                                   : nullptr;
  }

  // Sum(Scale(s, earlier), activation) becomes part of the activation.
  int FuseBypass(const Descriptor& descriptor, const RowLayout& layout) {
    if (descriptor.parts.size() != 1 || descriptor.parts[0].size() != 2) return Plan::kNone;
    for (const int main : {0, 1}) {
      const Term &term = descriptor.parts[0][main], &bypass = descriptor.parts[0][1 - main];
      Step* step = OpenActivation(BindingOf(term).value);
      if (step == nullptr || !IsOwnable(term, layout) || !IsShift(bypass)) continue;
      if (plan_.values[BindingOf(bypass).value].has_gradient) plan_.values[step->output].has_gradient = true;
      AddLinks(BindingOf(bypass), bypass, layout, 0, step->links);
      return step->output;
    }
    return Plan::kNone;
  }

  Binding LowerAffine(int index, int component, const RowLayout& layout) {
    const auto& affine = std::get<Affine>(network_.components[component].component);
    // Over whole sequences, shifted frames are copied, with zeros at the ends.
    const bool pads = plan_.request.whole_sequences;
    std::vector<std::pair<Binding, int>> shifts;
    for (const std::vector<Term>& part : network_.nodes[index].input.parts) {
      if (part.size() == 1 && part[0].scale == 1 && IsShift(part[0])) {
        shifts.emplace_back(BindingOf(part[0]), part[0].offset);
      } else {
        shifts.emplace_back(Whole(Own({{part}}, pads ? layout : LayoutOf(InputDemand(index)))), 0);
      }
    }
    Step step{.kind = Step::kAffine, .component = component};
    int col = 0;
    for (const int offset : affine.time_offsets) {
      for (const auto& [source, shift] : shifts) {
        AddLinks(source, {.node = "", .offset = offset + shift}, layout, col, step.links);
        col += source.cols;
      }
    }
    if (pads && affine.time_offsets != std::vector{0}) {
      const int spliced = AddStep({.links = std::exchange(step.links, {})}, layout, col);
      AddLinks(Whole(spliced), {}, layout, 0, step.links);
    }
    return Whole(AddStep(std::move(step), layout, affine.parameters.rows()));
  }

  Binding LowerComponent(int index, const RowLayout& layout) {
    const Node& node = network_.nodes[index];
    const int component = network_.ComponentIndex(node.component), dim = network_.Dim(node);
    if (training() && !used_components_.insert(component).second) {
      Fail("two nodes share the component '{}', which training does not support", node.component);
    }
    if (NeedsWholeSequences(network_.components[component].component) && !plan_.request.whole_sequences) {
      Fail("'{}' is a layer of the letter-based systems, and cannot be part of a chain model", node.name);
    }
    const auto pass_through = [&] {
      return IsPlain(node.input) ? BindingOf(node.input.parts[0][0]) : Whole(Own(node.input, layout));
    };
    const auto add_step = [&](Step step, int scratch_rows = 0, int scratch_cols = 0) {
      if (scratch_rows > 0)
        step.scratch = AddValue({{{0, scratch_rows}}, 1}, scratch_cols > 0 ? scratch_cols : dim);
      return Whole(AddStep(std::move(step), layout, dim));
    };
    const auto unary = [&](Step::Kind kind, int64_t products_per_row = 0) {
      const bool resizes = kind == Step::kConvolution || kind == Step::kPooling || kind == Step::kHeightSum;
      const int source = network_.NodeIndex(node.input.parts[0][0].node);
      return Step{.kind = kind,
                  .input = Own(node.input, resizes ? LayoutOf(demands_[source]) : layout),
                  .component = component,
                  .products = products_per_row * layout.rows(),
                  .heights = heights_[source]};
    };
    const auto random_step = [&](bool acts, Step::Kind kind, int mask_rows) {
      return training() && acts ? add_step(unary(kind), mask_rows) : pass_through();
    };
    const auto lower = Overloaded{
        [&](const Affine&) { return LowerAffine(index, component, layout); },
        [&](const NoOp&) { return pass_through(); },
        [&](const Normalize&) { return add_step(unary(Step::kNormalize)); },
        [&](const Dropout& c) {
          return random_step(!c.test_mode && (c.proportion > 0 || c.zeroed_limit > 0), Step::kDropout,
                             std::accumulate(heights_[index].begin(), heights_[index].end(), 0));
        },
        [&](const TimeMask& c) {
          return random_step(!c.test_mode && c.proportion > 0, Step::kMask, layout.rows());
        },
        [&](const BandMask&) { return random_step(true, Step::kMask, layout.rows()); },
        [&](const ElementDropout& c) { return random_step(c.proportion > 0, Step::kElementDropout, 0); },
        [&](const Pointwise&) { return add_step(unary(Step::kPointwise)); },
        [&](const Glu&) { return add_step(unary(Step::kGlu)); },
        [&](const LayerNorm&) { return add_step(unary(Step::kLayerNorm), layout.rows(), 1); },
        [&](const Gain& c) { return add_step(unary(Step::kGain), c.parameters.rows(), c.period); },
        [&](const Pooling& c) { return add_step(unary(Step::kPooling), c.average ? 0 : layout.rows()); },
        [&](const Convolution& c) {
          Step step = unary(Step::kConvolution, int64_t{dim} * c.weight_cols());
          if (Winograd::Suits(c)) {
            step.temporary = AddTemporary(Winograd::WorkspaceFloats(c, layout));
            step.products /= 2;
          }
          // Weight norm keeps the weights, and their gradient.
          return add_step(std::move(step), c.weight_norm ? 2 * c.filters : 0, c.parameters.cols());
        },
        [&](const Lstm& c) {
          return add_step(unary(Step::kLstm, std::ssize(c.parameters.values())), layout.rows(),
                          (Lstm::kGates + 1) * dim);
        },
        [&](const Mdlstm& c) {
          Step step = unary(Step::kMdlstm, std::ssize(c.parameters.values()));
          step.temporary = AddTemporary(c.parameters.values().size());
          return add_step(std::move(step), DiagonalScan::kDirections * layout.rows(),
                          MdlstmPass::StateCols(c.input_dim, dim));
        },
        [&](const HeightSum&) { return add_step(unary(Step::kHeightSum)); },
        [&](const Nonlinearity& function) {
          if (function.kind == Nonlinearity::kLogSoftmax) return add_step(unary(Step::kLogSoftmax));
          return add_step(unary(Step::kActivation), Activation::kColumnRows);
        },
        [&](const BatchNorm&) {
          const int input = Own(node.input, layout);
          if (Step* relu = OpenActivation(input); relu != nullptr && relu->batch_norm == Plan::kNone) {
            relu->batch_norm = component;
            return Whole(input);
          }
          return add_step({.kind = Step::kActivation, .input = input, .batch_norm = component},
                          Activation::kColumnRows);
        }};
    return std::visit(lower, network_.components[component].component);
  }

  Binding Lower(int index) {
    const Node& node = network_.nodes[index];
    const RowLayout layout = LayoutOf(demands_[index]);
    if (node.kind == Node::kComponent) return LowerComponent(index, layout);
    if (node.kind == Node::kOutput) return Whole(Own(node.input, layout));
    if (node.kind == Node::kDimRange) {
      const Binding source = BindingOf(node.input.parts[0][0]);
      return {source.value, source.first_col + node.dim_offset, node.dim, source.exclusive};
    }
    plan_.inputs.push_back({node.name, AddValue(layout, node.dim)});
    return Whole(plan_.inputs.back().value);
  }

  const Network& network_;
  Plan plan_;
  // By node.
  std::vector<Demand> demands_;
  std::vector<std::vector<int>> heights_;
  std::vector<int> readers_;
  std::vector<Binding> bindings_;
  std::set<int> used_components_;
};

}  // namespace

Plan MakePlan(const Network& network, const Request& request) { return Lowering(network, request).Run(); }

}  // namespace jebena

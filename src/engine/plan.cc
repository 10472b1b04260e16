#include "engine/plan.h"

#include <set>

#include "engine/extent.h"
#include "engine/plan_halves.h"
#include "engine/plan_memory.h"
#include "engine/rewrite.h"
#include "engine/sum.h"

namespace jebena {
namespace {

using Runs = std::vector<RowLayout::Run>;

// The frames of `needed`, and all that a recurrence passes through on its way to them.
Runs WithItsPast(const RowLayout& needed, const Extent& extent, int delay) {
  std::map<int, int> sequences;  // By time.
  for (const RowLayout::Slot& slot : needed.Slots()) {
    for (int time = slot.time, count = slot.sequences; count > sequences[time];) {
      sequences[time] = count;
      const int frame = (time += delay) - extent.begin;
      while (count > 0 && (frame < 0 || frame >= extent.lengths[count - 1])) --count;
    }
  }
  Runs runs;
  for (const auto& [time, count] : sequences) runs.push_back({time, 1, count});
  return runs;
}

class Lowering {
 public:
  Lowering(const Graph& graph, const Request& request, int64_t halves_from)
      : parameters_(graph.parameters),
        graph_(Rewritten(graph, request)),
        extents_(ExtentsOf(graph_, request)) {
    plan_.request = request;
    plan_.halves_from = halves_from;
    plan_.repeats = !request.whole_sequences && std::ranges::all_of(graph_.nodes, IsFrameWise);
    period_ = plan_.repeats ? request.time_step : 1;
  }

  Plan Run() {
    CheckExtents();
    FindLayouts();
    for (int index = 0; index < std::ssize(graph_.nodes); ++index) values_.push_back(Lower(index));
    for (const auto& [name, node] : graph_.outputs) {
      // The criterion overwrites an output's gradient, and the backward pass may.
      const bool shared =
          std::ranges::count(plan_.outputs, values_[node], &Plan::Port::value) > 0 || IsRead(values_[node]);
      plan_.outputs.push_back({name, InLayout(node, OutputLayout(node), shared)});
    }
    OrderWritersOfGradients();
    if (plan_.halves_from != kNoHalves) ChooseHalves(plan_);
    AssignMemory(plan_);
    return std::move(plan_);
  }

 private:
  static TimeMap::Reach ReachOf(const Graph::Node& node) {
    return node.op ? node.op->time_map().reach : TimeMap::kFrame;
  }
  // Whether it is computed only at the frames that are needed.
  static bool IsFrameWise(const Graph::Node& node) {
    return ReachOf(node) == TimeMap::kFrame || ReachOf(node) == TimeMap::kRecurrent;
  }
  const Request& request() const { return plan_.request; }

  void CheckExtents() const {
    for (size_t i = 0; i < extents_.size(); ++i) {
      const Graph::Node& node = graph_.nodes[i];
      if (!request().whole_sequences && ReachOf(node) == TimeMap::kFrame) continue;
      if (extents_[i].stride == 0) Fail("'{}' needs a sequence, and is given one frame", node.name);
      if (extents_[i].lengths.back() == 0)
        Fail("{} frames are too few for '{}'", request().lengths.back(), node.name);
      const size_t low = std::ranges::find(extents_[i].heights, 0) - extents_[i].heights.begin();
      if (low < request().heights.size())
        Fail("a height of {} is too low for '{}'", request().heights[low], node.name);
    }
  }

  RowLayout OutputLayout(int node) const {
    if (request().whole_sequences) return {extents_[node].Runs(), 1};
    const int stride = std::max(extents_[node].stride, 1);
    if (request().time_step % stride != 0 || request().first_time % stride != 0) {
      Fail(
          "the network's strides give an output for every {} frames, which does not fit a frame subsampling "
          "factor of {}",
          stride, request().time_step);
    }
    const int first = request().first_time / stride, step = request().time_step / stride;
    Runs runs = Extent{first, 1, request().lengths, extents_[node].heights}.Runs();
    if (step == period_) return {runs, period_};
    Runs single_frames;
    for (const RowLayout::Run& run : runs) {
      for (int frame = 0; frame < run.frames; ++frame)
        single_frames.push_back({first + frame * step, 1, run.sequences});
    }
    return {single_frames, period_};
  }

  RowLayout InputLayout(int reader, int input) const {
    const Graph::Node& node = graph_.nodes[reader];
    return IsFrameWise(node) ? layouts_[reader]
                             : RowLayout(extents_[input].Aligned(node.op->time_map().time.stride).Runs(), 1);
  }

  // Demand flows back from the outputs.
  void FindLayouts() {
    layouts_.resize(graph_.nodes.size());
    std::vector<Runs> demands(graph_.nodes.size());
    const auto demand = [&](int node, const RowLayout& layout, const Graph::Term& term = {}) {
      for (const RowLayout::Run& run : layout.runs())
        demands[node].push_back({term.SourceTime(run.time), term.fixed_time ? 1 : run.frames, run.sequences});
    };
    for (const Graph::Port& port : graph_.outputs) demand(port.node, OutputLayout(port.node));
    for (int i = static_cast<int>(graph_.nodes.size()) - 1; i >= 0; --i) {
      const Graph::Node& node = graph_.nodes[i];
      layouts_[i] = {request().whole_sequences || !IsFrameWise(node) ? extents_[i].Runs() : demands[i],
                     period_};
      if (request().whole_sequences) continue;
      if (ReachOf(node) == TimeMap::kRecurrent)
        layouts_[i] = {WithItsPast(layouts_[i], extents_[i], node.op->time_map().delay), period_};
      for (const int input : node.inputs) demand(input, InputLayout(i, input));
      for (const Graph::Term& term : node.terms) demand(term.node, layouts_[i], term);
    }
  }

  int AddValue(Shape shape) {
    plan_.values.push_back({std::move(shape)});
    return static_cast<int>(plan_.values.size()) - 1;
  }

  bool IsRead(int value) const {
    return std::ranges::any_of(plan_.steps, [&](const Plan::Step& step) {
      return std::ranges::count(step.inputs, value) + std::ranges::count(step.links, value, &Link::value) > 0;
    });
  }

  // Links the rows of `layout` to those of the term, in runs as long as possible.
  void AddLinks(const Graph::Term& term, const RowLayout& layout, std::vector<Link>& links) const {
    const int value = values_[term.node];
    const size_t earlier = links.size();
    for (const RowLayout::Run& run : layout.runs()) {
      for (int done = 0, frames = 1; done < run.frames; done += std::exchange(frames, 1)) {
        const int time = term.SourceTime(run.time + done * period_),
                  row = run.first_row + done * run.sequences;
        const auto source = plan_.values[value].layout.From(time);
        if (!request().whole_sequences && (!source || source->sequences < run.sequences))
          Fail("'{}' has no frame {} in a chunk", graph_.nodes[term.node].name, time);
        if (!source) continue;
        if (!term.fixed_time && source->sequences == run.sequences)
          frames = std::min(run.frames - done, source->frames);
        const int rows = frames * std::min(run.sequences, source->sequences);
        if (links.size() > earlier && links.back().source_row + links.back().rows == source->first_row &&
            links.back().row + links.back().rows == row) {
          links.back().rows += rows;
        } else {
          links.push_back(
              {value, source->first_row, term.first_col, row, term.col, rows, term.cols, term.scale});
        }
      }
    }
    // A term that is all padding must still tie its source's gradient to this step.
    if (links.size() == earlier)
      links.push_back({value, 0, term.first_col, 0, term.col, 0, term.cols, term.scale});
  }

  int AddStep(Plan::Step step, Shape output) {
    const bool training = request().mode == Mode::kTraining;
    step.learns =
        training && std::ranges::any_of(step.parameters, [&](int i) { return !parameters_[i]->frozen(); });
    output.has_gradient = step.learns;
    for (const int input : step.inputs) output.has_gradient |= plan_.values[input].has_gradient;
    for (const Link& link : step.links) output.has_gradient |= plan_.values[link.value].has_gradient;
    step.output = AddValue(std::move(output));

    Op::Site site{{}, plan_.values[step.output], step.links, step.learns, plan_.halves_from};
    for (const int input : step.inputs) site.inputs.push_back(&plan_.values[input]);
    const Needs& needs = step.needs = step.op->NeedsAt(site);
    if (needs.kept_rows > 0) step.kept = AddValue({RowLayout(needs.kept_rows), needs.kept_cols});
    if (constexpr int kCols = 1024; needs.temporary > 0)
      step.temporary = AddValue({.layout = RowLayout(static_cast<int>(needs.temporary / kCols + 1)),
                                 .cols = kCols,
                                 .has_gradient = training});
    return plan_.steps.emplace_back(std::move(step)).output;
  }

  Shape ShapeOf(int node, RowLayout layout) const {
    return {std::move(layout), graph_.nodes[node].cols, extents_[node].heights, extents_[node].order};
  }
  Graph::Term Whole(int node) const { return {node, 0, graph_.nodes[node].cols}; }

  // The node's value, or a copy that has these rows.
  int InLayout(int node, const RowLayout& layout, bool must_copy = false) {
    if (layouts_[node] == layout && !must_copy) return values_[node];
    JEBENA_CHECK(graph_.nodes[node].type == Graph::kFloats);
    Plan::Step copy{SumOp()};
    AddLinks(Whole(node), layout, copy.links);
    return AddStep(std::move(copy), ShapeOf(node, layout));
  }

  int Lower(int index) {
    const Graph::Node& node = graph_.nodes[index];
    if (!node.op) {
      const int value =
          plan_.inputs.emplace_back(Plan::Port{node.name, AddValue(ShapeOf(index, layouts_[index]))}).value;
      plan_.values[value].has_indices = node.type == Graph::kIndices;
      return value;
    }
    Plan::Step step{.op = node.op, .parameters = node.parameters};
    for (const int input : node.inputs) {
      if (node.op->reads_terms()) {
        AddLinks(Whole(input), layouts_[index], step.links);
      } else if (!node.op->is_constant()) {
        step.inputs.push_back(InLayout(input, InputLayout(index, input)));
      }
    }
    for (const Graph::Term& term : node.terms) AddLinks(term, layouts_[index], step.links);
    return AddStep(std::move(step), ShapeOf(index, layouts_[index]));
  }

  void OrderWritersOfGradients() {
    std::set<int> reached;
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
      for (const int input : step->inputs) {
        const bool is_late = plan_.values[input].has_gradient && !reached.insert(input).second;
        step->spares.push_back(is_late ? AddValue(plan_.values[input]) : Plan::kNone);
      }
      for (const Link& link : step->links) {
        if (reached.insert(link.value).second) step->overwritten.push_back(link.value);
      }
    }
  }

  const std::vector<Parameter*>& parameters_;
  Graph graph_;
  Plan plan_;
  int period_;
  // By node.
  std::vector<Extent> extents_;
  std::vector<RowLayout> layouts_;
  std::vector<int> values_;
};

}  // namespace

std::vector<std::vector<int>> Shape::RowsBySequence() const {
  std::vector<std::vector<int>> sorted = layout.RowsBySequence();
  if (order.empty()) return sorted;
  std::vector<std::vector<int>> rows(sorted.size());
  for (size_t i = 0; i < sorted.size(); ++i) rows[order[i]] = std::move(sorted[i]);
  return rows;
}

Plan MakePlan(const Graph& graph, const Request& request, int64_t halves_from) {
  JEBENA_CHECK(!request.lengths.empty() && request.lengths.back() > 0 && request.time_step > 0);
  JEBENA_CHECK(std::ranges::is_sorted(request.lengths, std::greater()));
  JEBENA_CHECK(!request.whole_sequences || (request.first_time == 0 && request.time_step == 1));
  return Lowering(graph, request, halves_from).Run();
}

}  // namespace jebena

#include "engine/onnx.h"

#include "engine/extent.h"
#include "engine/rewrite.h"
#include "engine/sum.h"

namespace jebena {
namespace {

using Value = OnnxGraph::Value;

// In a chunk, a node's rows are at every `step`th of its times from `first` to `last` after the last
// output's.
struct Times {
  int first, last, step, stride;
};

class OnnxWriter {
 public:
  OnnxWriter(const Graph& graph, int step)
      : request_{.outputs = {"output"},
                 .time_step = std::max(step, 1),
                 .lengths = {1},
                 .whole_sequences = step <= 0,
                 .fuse = false},
        parameters_(graph.parameters),
        graph_(Rewritten(graph, request_)) {
    if (!request_.whole_sequences) FindTimes();
  }

  std::string Model(const OnnxOptions& options) {
    for (int i = 0; i < std::ssize(graph_.nodes); ++i)
      values_.push_back(InContext("node '" + graph_.nodes[i].name + "'", [&] { return Compute(i); }));
    const int node = graph_.outputs[0].node, dim = graph_.nodes[node].cols;
    Value output = Read({node, 0, dim}, output_times_);
    if (!options.priors.empty())
      output = g_.Apply("Sub", {output, g_.Apply("Log", {g_.Floats(options.priors, {dim})})});
    g_.AddOutput("output", output, {"batch", "output_frames"}, dim);
    return g_.Model(options.metadata);
  }

 private:
  static Times TimesOf(const Extent& extent) {
    return {extent.begin, extent.begin + extent.lengths[0] - 1, 1, extent.stride};
  }

  Times InputTimes(int reader, int input) const {
    if (request_.whole_sequences) return {};
    const TimeMap map = graph_.nodes[reader].op->time_map();
    return map.reach == TimeMap::kFrame ? *times_[reader] : TimesOf(extents_[input].Aligned(map.time.stride));
  }

  // Demand flows back from the output, so that a layer that is needed at every third frame is computed only
  // there.
  void FindTimes() {
    extents_ = ExtentsOf(graph_, request_);
    times_.resize(graph_.nodes.size());
    const int output = graph_.outputs[0].node, stride = std::max(extents_[output].stride, 1);
    if (request_.time_step % stride != 0)
      Fail("the network's strides do not fit the frame subsampling factor");
    times_[output] = output_times_ = {0, 0, request_.time_step / stride, stride};
    for (int i = output; i >= 0; --i) {
      const Graph::Node& node = graph_.nodes[i];
      if (node.op && node.op->time_map().reach != TimeMap::kFrame) times_[i] = TimesOf(extents_[i]);
      for (const int input : node.inputs) Demand(input, InputTimes(i, input), 0);
      for (const Graph::Term& term : node.terms) Demand(term.node, *times_[i], term.offset);
    }
    const auto input = std::ranges::find_if(
        graph_.nodes, [](const Graph::Node& node) { return !node.op && node.name == "input"; });
    if (input == graph_.nodes.end()) Fail("the network does not read 'input'");
    features_ = g_.AddInput("input", {"batch", "frames"}, input->cols);
    last_frame_ = g_.Apply("Sub", {g_.Frames(features_), g_.Integer(1)});
    last_output_ =
        g_.Apply("Sub", {last_frame_, g_.Apply("Mod", {last_frame_, g_.Integer(request_.time_step)})});
  }

  void Demand(int node, const Times& reader, int shift) {
    std::optional<Times>& times = times_[node];
    if (!times) times = Times{reader.first + shift, reader.last + shift, reader.step, reader.stride};
    const bool in_phase =
        reader.step == times->step && (reader.first + shift - times->first) % times->step == 0;
    times = Times{std::min(times->first, reader.first + shift), std::max(times->last, reader.last + shift),
                  in_phase ? times->step : 1, reader.stride};
  }

  // The rows of `x` at those times, or at the nearest from 0 to `last`.
  Value NearestRows(const Value& x, const Times& times, const Value& last) {
    const Value end = g_.Apply(
        "Add", {g_.Apply("Div", {last_output_, g_.Integer(times.stride)}), g_.Integer(times.last + 1)});
    const Value rows = g_.Apply("Range", {g_.Integer(times.first), end, g_.Integer(times.step)});
    return g_.Apply("Gather", {x, g_.Apply("Clip", {rows, g_.Integer(0), last})}, {{"axis", 1}});
  }

  Value Input(int index) {
    const Graph::Node& node = graph_.nodes[index];
    if (request_.whole_sequences) {
      const std::vector<std::string> axes = {"batch",
                                             node.name == "input" ? "frames" : node.name + "_frames"};
      return node.type == Graph::kIndices ? g_.AddIndexInput(node.name, axes)
                                          : g_.AddInput(node.name, axes, node.cols);
    }
    if (node.name == "input") return NearestRows(features_, *times_[index], last_frame_);
    if (node.name != "ivector") Fail("only features and i-vectors can be inputs");
    return g_.Apply("Unsqueeze", {g_.AddInput(node.name, {"batch"}, node.cols), g_.Integers({1})});
  }

  // The term's node, at the term's offset from the wanted times.
  Value Shifted(const Graph::Term& term, const Times& wanted) {
    const Value& x = values_[term.node];
    const Graph::Node& source = graph_.nodes[term.node];
    const int shift = term.offset;
    if (!request_.whole_sequences && !source.op && source.name == "ivector")
      return NearestRows(x, wanted, g_.Integer(0));
    if (term.fixed_time) Fail("ReplaceIndex can be written only for the i-vector of a chain model");
    if (request_.whole_sequences) {
      if (shift == 0) return x;
      const Value padded =
          g_.Apply("Pad", {x, g_.Integers({0, std::max(-shift, 0), 0, 0, std::max(shift, 0), 0})});
      return shift > 0 ? g_.Slice(padded, 1, shift, INT64_MAX) : g_.Slice(padded, 1, 0, shift);
    }
    const Times& held = *times_[term.node];
    const int begin = (wanted.first + shift - held.first) / held.step;
    const int spare = (held.last - wanted.last - shift) / held.step, step = wanted.step / held.step;
    return begin == 0 && spare == 0 && step == 1
               ? x
               : g_.Slice(x, 1, begin, spare == 0 ? INT64_MAX : -spare, step);
  }

  Value Read(const Graph::Term& term, const Times& wanted) {
    Value x = Shifted(term, wanted);
    if (term.cols != graph_.nodes[term.node].cols)
      x = g_.Slice(x, 2, term.first_col, term.first_col + term.cols);
    return term.scale == 1 ? x : g_.Apply("Mul", {x, g_.Float(term.scale)});
  }

  Value SumTerms(int index) {
    std::map<int, std::vector<Value>> by_col;
    for (const Graph::Term& term : graph_.nodes[index].terms)
      by_col[term.col].push_back(Read(term, InputTimes(index, term.node)));
    std::vector<Value> parts;
    for (const auto& [col, terms] : by_col)
      parts.push_back(terms.size() == 1 ? terms[0] : g_.Apply("Sum", terms));
    return parts.size() == 1 ? parts[0] : g_.Apply("Concat", parts, {{"axis", 2}});
  }

  Value Compute(int index) {
    const Graph::Node& node = graph_.nodes[index];
    if (!node.op) return Input(index);
    if (node.op == SumOp()) return SumTerms(index);
    OnnxCall call{g_, {}, graph_.nodes[node.inputs[0]].cols, node.cols, {}};
    for (const int input : node.inputs)
      call.inputs.push_back(Read({input, 0, graph_.nodes[input].cols}, InputTimes(index, input)));
    if (!node.parameters.empty()) call.weights = parameters_[node.parameters[0]]->values;
    return node.op->ToOnnx(call);
  }

  Request request_;
  const std::vector<Parameter*>& parameters_;
  Graph graph_;
  OnnxGraph g_;
  std::vector<Value> values_;
  // For a chunk.
  std::vector<Extent> extents_;
  std::vector<std::optional<Times>> times_;
  Times output_times_ = {};
  Value features_, last_frame_, last_output_;
};

}  // namespace

std::string ToOnnx(const Graph& graph, const OnnxOptions& options) {
  return OnnxWriter(graph, options.frame_subsampling_factor).Model(options);
}

}  // namespace jebena

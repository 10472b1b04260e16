#include "bundle/onnx.h"

#include <cmath>
#include <optional>

#include "bundle/onnx_layers.h"

namespace jebena {
namespace {

// Walks the nodes. What it means to read a node at another time is left to the two kinds of network.
class OnnxNetwork {
 public:
  using Value = OnnxGraph::Value;

  explicit OnnxNetwork(const Network& network) : network_(network), values_(network.nodes.size()) {}
  virtual ~OnnxNetwork() = default;

  std::string Model(const std::vector<float>& priors, const OnnxMetadata& metadata) {
    for (const int index : order_) {
      const Node& node = network_.nodes[index];
      values_[index] = InContext("node '" + node.name + "'", [&] { return Compute(index); });
    }
    const int dim = network_.DimOf(Node::kOutput, "output");
    Value output = values_[order_.back()];
    if (!priors.empty()) output = g_.Apply("Sub", {output, g_.Apply("Log", {g_.Floats(priors, {dim})})});
    g_.AddOutput("output", output, {"batch", "output_frames"}, dim);
    return g_.Model(metadata);
  }

 protected:
  virtual Value Input(int index) = 0;
  // The term for each row of `reader`, `offset` frames later.
  virtual Value Read(const Term& term, int reader, int offset) = 0;

  std::span<const int> OffsetsOf(const Node& node) const {
    static constexpr int kNow[] = {0};
    return node.kind == Node::kComponent ? TimeOffsets(ComponentOf(node)) : kNow;
  }
  Value Features() {
    return g_.AddInput("input", {"batch", "frames"}, network_.DimOf(Node::kInput, "input"));
  }

  const Network& network_;
  std::vector<int> order_ = network_.DependencyOrder({network_.NodeIndex("output")});
  OnnxGraph g_;
  std::vector<Value> values_;

 private:
  const Component& ComponentOf(const Node& node) const {
    return network_.components[network_.ComponentIndex(node.component)].component;
  }

  Value Compute(int index) {
    const Node& node = network_.nodes[index];
    if (node.kind == Node::kInput) return Input(index);
    std::vector<Value> parts;
    for (const int offset : OffsetsOf(node)) {
      for (const std::vector<Term>& part : node.input.parts) {
        std::vector<Value> terms;
        for (const Term& term : part) {
          const Value value = Read(term, index, offset);
          terms.push_back(term.scale == 1 ? value : g_.Apply("Mul", {value, g_.Float(term.scale)}));
        }
        parts.push_back(terms.size() == 1 ? terms[0] : g_.Apply("Sum", terms));
      }
    }
    Value x = parts.size() == 1 ? parts[0] : g_.Apply("Concat", parts, {{"axis", 2}});
    if (node.kind == Node::kDimRange)
      return SliceInOnnx(g_, x, 2, node.dim_offset, node.dim_offset + node.dim);
    return node.kind == Node::kComponent ? ApplyInOnnx(g_, ComponentOf(node), x) : x;
  }
};

// Every node has zeros beyond its ends.
class OnnxSequences final : public OnnxNetwork {
 public:
  using OnnxNetwork::OnnxNetwork;

 private:
  Value Input(int) override { return Features(); }

  Value Read(const Term& term, int, int offset) override {
    if (term.fixed_time) Fail("ReplaceIndex cannot be written for whole sequences");
    const Value& x = values_[network_.NodeIndex(term.node)];
    const int shift = term.offset + offset;
    if (shift == 0) return x;
    const Value padded =
        g_.Apply("Pad", {x, g_.Integers({0, std::max(-shift, 0), 0, 0, std::max(shift, 0), 0})});
    return shift > 0 ? SliceInOnnx(g_, padded, 1, shift, INT64_MAX) : SliceInOnnx(g_, padded, 1, 0, shift);
  }
};

// The input's first and last frames are repeated for context. Demand flows back from the output, so that a
// layer that is needed at every third frame is computed only there.
class OnnxFrames final : public OnnxNetwork {
 public:
  OnnxFrames(const Network& network, int step) : OnnxNetwork(network), times_(network.nodes.size()) {
    times_[order_.back()] = Times{0, 0, step};
    for (auto index = order_.rbegin(); index != order_.rend(); ++index) {
      const Node& node = network.nodes[*index];
      for (const int offset : OffsetsOf(node)) {
        for (const std::vector<Term>& part : node.input.parts) {
          for (const Term& term : part) Demand(term, *times_[*index], offset);
        }
      }
    }
    features_ = Features();
    last_frame_ = g_.Apply("Sub", {FramesInOnnx(g_, features_), g_.Integer(1)});
    last_output_ = g_.Apply("Sub", {last_frame_, g_.Apply("Mod", {last_frame_, g_.Integer(step)})});
  }

 private:
  // A node's rows are at every `step`th time from `first` to `last` after that of the last output.
  struct Times {
    int first, last, step;
  };

  void Demand(const Term& term, const Times& reader, int offset) {
    const int shift = term.offset + offset;
    std::optional<Times>& times = times_[network_.NodeIndex(term.node)];
    if (!times) times = Times{reader.first + shift, reader.last + shift, reader.step};
    const bool in_phase =
        reader.step == times->step && (reader.first + shift - times->first) % times->step == 0;
    times = Times{std::min(times->first, reader.first + shift), std::max(times->last, reader.last + shift),
                  in_phase ? times->step : 1};
  }

  Value RowTimes(const Times& times) {
    return g_.Apply("Range",
                    {g_.Integer(times.first), g_.Apply("Add", {last_output_, g_.Integer(times.last + 1)}),
                     g_.Integer(times.step)});
  }

  // The rows of `x` at those times, or at the nearest from 0 to `last`.
  Value NearestRows(const Value& x, const Times& times, const Value& last) {
    return g_.Apply("Gather", {x, g_.Apply("Clip", {RowTimes(times), g_.Integer(0), last})}, {{"axis", 1}});
  }

  Value Input(int index) override {
    const Node& node = network_.nodes[index];
    if (node.name == "input") return NearestRows(features_, *times_[index], last_frame_);
    if (node.name != "ivector") Fail("only features and i-vectors can be inputs");
    return g_.Apply("Unsqueeze", {g_.AddInput(node.name, {"batch"}, node.dim), g_.Integers({1})});
  }

  Value Read(const Term& term, int reader, int offset) override {
    const int source = network_.NodeIndex(term.node), shift = term.offset + offset;
    const Times &wanted = *times_[reader], &held = *times_[source];
    if (term.node == "ivector") return NearestRows(values_[source], wanted, g_.Integer(0));
    if (term.fixed_time) Fail("ReplaceIndex can be written only for the i-vector");
    const int begin = (wanted.first + shift - held.first) / held.step;
    const int spare = (held.last - wanted.last - shift) / held.step, step = wanted.step / held.step;
    if (begin == 0 && spare == 0 && step == 1) return values_[source];
    return SliceInOnnx(g_, values_[source], 1, begin, spare == 0 ? INT64_MAX : -spare, step);
  }

  std::vector<std::optional<Times>> times_;
  Value features_, last_frame_, last_output_;
};

}  // namespace

std::string FramesToOnnx(const Network& network, const std::vector<float>& priors,
                         int frame_subsampling_factor, const OnnxMetadata& metadata) {
  if (frame_subsampling_factor < 1) Fail("the frame subsampling factor must be positive");
  return OnnxFrames(network, frame_subsampling_factor).Model(priors, metadata);
}

std::string SequencesToOnnx(const Network& network, const OnnxMetadata& metadata) {
  return OnnxSequences(network).Model({}, metadata);
}

}  // namespace jebena

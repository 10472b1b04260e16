#include "engine/extent.h"

#include <numeric>

#include "engine/rewrite.h"

namespace jebena {
namespace {

int RoundUp(int value, int unit) { return value + ((-value) % unit + unit) % unit; }

Extent OfInput(const std::string& name, const Request& request, FrameContext context) {
  Extent extent{.lengths = request.lengths, .heights = request.heights};
  extent.heights.resize(request.lengths.size(), 1);
  if (!request.whole_sequences) {
    const int left = context.left + request.extra.left, right = context.right + request.extra.right;
    extent.begin = request.first_time - left;
    for (int& length : extent.lengths) length = left + (length - 1) * request.time_step + 1 + right;
  } else if (const auto own = request.own_lengths.find(name); own != request.own_lengths.end()) {
    JEBENA_CHECK(own->second.size() == request.lengths.size());
    extent.order.resize(request.lengths.size());
    std::iota(extent.order.begin(), extent.order.end(), 0);
    std::ranges::stable_sort(extent.order, std::greater(), [&](int n) { return own->second[n]; });
    for (size_t i = 0; i < extent.order.size(); ++i) extent.lengths[i] = own->second[extent.order[i]];
  }
  return extent;
}

// Where all that a node reads exists.
class Overlap {
 public:
  Overlap(const std::string& reader, bool whole_sequences)
      : reader_(reader), whole_sequences_(whole_sequences) {}

  void Add(const std::string& name, Extent source, int offset, bool fixed_time) {
    if (!whole_sequences_) {
      source.begin -= offset;
      if (fixed_time) source.stride = 0;
    }
    if (first_ == nullptr || extent.stride == 0) {
      first_ = &name;
      extent = std::move(source);
    } else if (whole_sequences_) {
      if (source.lengths != extent.lengths || source.order != extent.order) Refuse(name, "lengths");
      if (source.heights != extent.heights) Refuse(name, "heights");
    } else if (source.stride != 0) {
      if (source.stride != extent.stride) Refuse(name, "frame rates");
      const int begin = std::max(extent.begin, source.begin);
      for (size_t n = 0; n < extent.lengths.size(); ++n)
        extent.lengths[n] =
            std::max(std::min(extent.begin + extent.lengths[n], source.begin + source.lengths[n]) - begin, 0);
      extent.begin = begin;
    }
  }

  Extent extent;

 private:
  void Refuse(const std::string& name, const char* what) const {
    Fail("'{}' reads '{}' and '{}', whose strides or paddings give them different {}", reader_, *first_, name,
         what);
  }

  const std::string &reader_, *first_ = nullptr;
  bool whole_sequences_;
};

Extent Through(const TimeMap& map, Extent extent) {
  extent = extent.Aligned(map.time.stride);
  extent.begin /= map.time.stride;
  extent.stride = static_cast<int>(std::min<int64_t>(int64_t{extent.stride} * map.time.stride, INT32_MAX));
  for (int& length : extent.lengths) length = map.time.Outputs(length);
  for (int& height : extent.heights)
    height = map.sums_height ? std::min(height, 1) : map.vertical.Outputs(height);
  return extent;
}

Extent OfOutput(const Graph& graph, int frames, int height) {
  Request request = WholeSequences(Mode::kInference, {frames}, {height});
  request.fuse = false;
  const Graph needed = Rewritten(graph, request);
  return ExtentsOf(needed, request)[needed.outputs[0].node];
}

}  // namespace

Extent Extent::Aligned(int op_stride) const {
  Extent aligned = *this;
  aligned.begin = RoundUp(begin, op_stride);
  for (int& length : aligned.lengths) length = std::max(length - (aligned.begin - begin), 0);
  return aligned;
}

std::vector<RowLayout::Run> Extent::Runs() const {
  std::vector<RowLayout::Run> runs;
  for (int n = 0, rows = 0; n < std::ssize(lengths); ++n) {
    rows += heights[n];
    if (n + 1 == std::ssize(lengths) || lengths[n + 1] != lengths[n])
      runs.push_back({begin, lengths[n], rows});
  }
  return runs;
}

std::vector<Extent> ExtentsOf(const Graph& graph, const Request& request) {
  FrameContext context;
  for (const Graph::Port& port : request.whole_sequences ? std::span<const Graph::Port>() : graph.outputs) {
    const FrameContext own = ReachOf(graph, port.name).context;
    context = {std::max(context.left, own.left), std::max(context.right, own.right)};
  }
  std::vector<Extent> extents;
  for (const Graph::Node& node : graph.nodes) {
    if (!node.op) {
      extents.push_back(OfInput(node.name, request, context));
      continue;
    }
    const TimeMap map = node.op->time_map();
    Overlap overlap(node.name, request.whole_sequences);
    for (const int input :
         std::span(node.inputs).first(map.reach == TimeMap::kSequence ? 1 : node.inputs.size()))
      overlap.Add(graph.nodes[input].name, extents[input], 0, false);
    for (const Graph::Term& term : node.terms)
      overlap.Add(graph.nodes[term.node].name, extents[term.node], term.offset, term.fixed_time);
    extents.push_back(Through(map, std::move(overlap.extent)));
  }
  return extents;
}

Reach ReachOf(const Graph& graph, std::string_view output) {
  // Nothing for a node that does not depend on the frames of "input".
  struct Own {
    int64_t left, right, stride;
    bool whole;
  };
  constexpr int64_t kFarthest = 1 << 24;
  const int last = graph.OutputNode(output);
  std::vector<std::optional<Own>> all(last + 1);
  for (int i = 0; i <= last; ++i) {
    const Graph::Node& node = graph.nodes[i];
    std::optional<Own>& own = all[i];
    const auto read = [&](int source, int offset) {
      if (!all[source]) return;
      const auto [left, right, stride, whole] = *all[source];
      const Own shifted{left - offset * stride, right + offset * stride, stride, whole};
      own = !own ? shifted
                 : Own{std::max(own->left, shifted.left), std::max(own->right, shifted.right), stride,
                       own->whole || whole};
    };
    if (!node.op && node.name == "input") own = {0, 0, 1, false};
    for (const int input : node.inputs) read(input, 0);
    for (const Graph::Term& term : node.terms) {
      if (!term.fixed_time) read(term.node, term.offset);
    }
    if (!own || !node.op) continue;
    const TimeMap map = node.op->time_map();
    // The padding is least after whole strides, and most a frame later.
    const int least = map.time.Padding(map.time.stride), most = map.time.Padding(map.time.stride + 1);
    const int before = own->whole ? 0 : RoundUp(most, map.time.stride),
              after = map.time.span() - (own->whole ? 2 : 1) * least;
    *own = {std::min(own->left + before * own->stride, kFarthest),
            std::min(own->right + std::max(after, 0) * own->stride, kFarthest),
            std::min(own->stride * map.time.stride, kFarthest),
            own->whole || map.reach == TimeMap::kSequence || map.reach == TimeMap::kRecurrent};
  }
  const Own reach = all[last].value_or(Own{});
  return {{static_cast<int>(std::clamp<int64_t>(reach.left, 0, kFarthest)),
           static_cast<int>(std::clamp<int64_t>(reach.right, 0, kFarthest))},
          reach.whole};
}

int OutputFrames(const Graph& graph, int input_frames) {
  return OfOutput(graph, input_frames, 1 << 14).lengths[0];
}

bool TakesImages(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes, [](const Graph::Node& node) { return node.op && node.op->time_map().sums_height; });
}

int LeastHeight(const Graph& graph) {
  if (!TakesImages(graph)) return 0;
  constexpr int kTallest = 1 << 14;
  const auto height_after = [&](int height) { return OfOutput(graph, kTallest, height).heights[0]; };
  if (height_after(kTallest) != 1)
    Fail("the network must sum over an image's height on every way to its output");
  int enough = kTallest;
  for (int too_low = 0; enough - too_low > 1;) {
    const int middle = (too_low + enough) / 2;
    (height_after(middle) > 0 ? enough : too_low) = middle;
  }
  return enough;
}

}  // namespace jebena

#include "ops/taps.h"

namespace jebena {
namespace {

// Frames of a fixed height are images too, once each is cut into a row for each height.
ImageGrid GridOfFrames(const RowLayout& layout, int height) {
  ImageGrid grid = layout.Grid(std::vector(layout.runs()[0].sequences, 1));
  for (int& row : grid.columns) row *= height;
  for (ImageGrid::Image& image : grid.images) image = {image.width, height, image.top * height};
  return grid;
}

// The outputs at which one tap is not over padding, and where it is at the first of them.
struct TapReach {
  TapReach(const Window& window, int inputs, int tap)
      : input(tap * window.dilation - window.Padding(inputs)) {
    for (; input < 0; input += window.stride) ++begin;
    end = input < inputs ? std::min(window.Outputs(inputs), begin + (inputs - 1 - input) / window.stride + 1)
                         : 0;
  }

  int input, begin = 0, end;
};

}  // namespace

Taps::Taps(const Pass& pass, const Sliding& sliding) {
  const RowLayout &input = pass.inputs[0].shape->layout, &output = pass.shape.layout;
  const bool with_readers = pass.goes_back && !pass.dx.empty();
  const ImageGrid from =
      sliding.over_images() ? input.Grid(pass.inputs[0].shape->heights) : GridOfFrames(input, sliding.height);
  const ImageGrid to =
      sliding.over_images() ? output.Grid(pass.shape.heights) : GridOfFrames(output, sliding.output_height());
  const auto table = [&](int rows) {
    return BasicMatrix<int>(sliding.taps(), rows,
                            std::vector(static_cast<size_t>(sliding.taps()) * rows, kNoRow));
  };
  sources = table(output.rows() * sliding.output_height());
  if (with_readers) readers = table(input.rows() * sliding.input_height());

  for (int tap = 0; tap < sliding.taps(); ++tap) {
    for (size_t n = 0; n < from.images.size(); ++n) {
      const TapReach across(sliding.time, from.images[n].width, tap / sliding.vertical.size);
      const TapReach down(sliding.vertical, from.images[n].height, tap % sliding.vertical.size);
      for (int x = across.begin, from_x = across.input; x < across.end; ++x, from_x += sliding.time.stride) {
        int source = from.Row(from.images[n], from_x, down.input),
            reader = to.Row(to.images[n], x, down.begin);
        for (int y = down.begin; y < down.end; ++y, ++reader, source += sliding.vertical.stride) {
          sources(tap, reader) = source;
          if (with_readers) readers(tap, source) = reader;
        }
      }
    }
  }
}

// A pass that recomputes has the sources twice.
int64_t Taps::Bytes(const Sliding& sliding, const Op::Site& site) {
  return int64_t{sizeof(int)} * sliding.taps() *
         (2L * site.output.rows() * sliding.output_height() +
          int64_t{site.inputs[0]->rows()} * sliding.input_height());
}

OnnxGraph::Value SlideInOnnx(const OnnxCall& call, const Sliding& s, float filling, const char* op,
                             std::vector<OnnxGraph::Value> weights,
                             std::vector<OnnxGraph::Attribute> attributes) {
  OnnxGraph& g = call.graph;
  const OnnxGraph::Value& x = call.inputs[0];
  // The padding of time may depend on the length modulo the stride.
  const int stride = s.time.padding == Window::kSame ? s.time.stride : 1;
  std::vector<int64_t> table;
  for (int remainder = 0; remainder < stride; ++remainder) {
    const int time = s.time.Padding(stride + remainder), height = s.vertical.Padding(s.height);
    table.insert(table.end(), {0, 0, time, height, 0, 0, s.time.EndPadding(stride + remainder), height});
  }
  const auto pads = stride == 1 ? g.Integers(table)
                                : g.Apply("Gather", {g.Integers(table, {stride, 8}),
                                                     g.Apply("Mod", {g.Frames(x), g.Integer(stride)})});
  weights.insert(weights.begin(),
                 g.Apply("Pad", {g.Transposed(g.Reshaped(x, {s.height, s.channels}), {0, 3, 1, 2}), pads,
                                 g.Float(filling)}));
  attributes.emplace_back("strides", OnnxGraph::Shape{s.time.stride, s.vertical.stride});
  return g.Reshaped(g.Transposed(g.Apply(op, weights, attributes), {0, 2, 3, 1}), {call.cols});
}

}  // namespace jebena

// Kaldi's convolution. Each of its times is an input, so that the planner computes only the frames that are
// needed; each of its heights picks rows of those inputs, once they are cut into a row for each height.
#include "ops/ops.h"

namespace jebena {
namespace {

class HeightConvolutionOp final : public Op {
 public:
  explicit HeightConvolutionOp(HeightConvolution c) : c_(std::move(c)) {}

  const char* name() const override { return "HeightConvolution"; }

  Needs NeedsAt(const Site& site) const override {
    const int64_t frames = site.output.rows();
    return {.keeps_inputs = site.learns,
            .ones = site.output.rows() * c_.height_out,
            .products = frames * site.output.cols * c_.weight_cols(),
            .table_bytes = int64_t{sizeof(int)} * taps() * frames * (c_.height_in + c_.height_out)};
  }

  void Forward(Pass& p) const override {
    const MatrixView y = InRowsOf(c_.filters, p.y);
    p.device.Gemm(1, {y.rows(), p.weights.cols(), Patches(p)}, kPlain, p.weights, kTransposed, 0, y);
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    const MatrixView dy = InRowsOf(c_.filters, p.dy);
    if (p.learns) gradients.AddProduct(p.parameter, {dy.rows(), p.weights.cols(), Patches(p)}, dy);
    const int depth = taps() * c_.filters;
    for (int time = 0; time < std::ssize(p.inputs); ++time) {
      const MatrixView dx = InRowsOf(c_.channels, p.inputs[time].gradient);
      if (dx.empty()) continue;
      std::vector<Block> read, stacked;
      for (int tap = 0; tap < taps(); ++tap) {
        read.push_back({dy, 0, tap * c_.filters, p.State<Picks>(c_).readers[tap]});
        stacked.push_back({p.weights.Cols(FirstCol(time, tap), c_.channels), tap * c_.filters, 0});
      }
      p.device.Gemm(1, {dx.rows(), depth, read}, kPlain, {depth, c_.channels, stacked}, kPlain, 0, dx);
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& call) const override {
    OnnxGraph& g = call.graph;
    std::vector<OnnxGraph::Value> patches;
    for (const OnnxGraph::Value& x : call.inputs) {
      // One more height, of zeros, stands for all padding.
      const auto padded =
          g.Apply("Pad", {g.Reshaped(x, {c_.height_in, c_.channels}), g.Integers({0, 0, 0, 0, 0, 0, 1, 0})});
      for (const int offset : c_.height_offsets) {
        std::vector<int64_t> heights(c_.height_out);
        for (int h = 0; h < c_.height_out; ++h) heights[h] = Source(c_, h, offset).value_or(c_.height_in);
        patches.push_back(g.Apply("Gather", {padded, g.Integers(heights)}, {{"axis", 2}}));
      }
    }
    const int cols = call.weights.cols() - 1;
    const auto kernel = g.Transposed(g.Floats(call.weights.Cols(0, cols), {c_.filters, cols}), {1, 0});
    const auto y = g.Apply("MatMul", {g.Apply("Concat", patches, {{"axis", 3}}), kernel});
    return g.Reshaped(g.Apply("Add", {y, g.Flat(call.weights.Cols(cols, 1))}), {call.cols});
  }

 private:
  static std::optional<int> Source(const HeightConvolution& c, int height, int offset) {
    const int64_t source = int64_t{height} * c.height_step + offset;
    return source >= 0 && source < c.height_in ? std::optional(static_cast<int>(source)) : std::nullopt;
  }

  // By tap: the input row of each output row, and the reverse.
  struct Picks {
    Picks(const Pass& p, const HeightConvolution& c) {
      for (const int offset : c.height_offsets) {
        std::vector<int>& from = sources.emplace_back(static_cast<size_t>(p.y.rows()) * c.height_out, kNoRow);
        std::vector<int>& to = readers.emplace_back(static_cast<size_t>(p.y.rows()) * c.height_in, kNoRow);
        for (int row = 0; row < std::ssize(from); ++row) {
          if (const auto height = Source(c, row % c.height_out, offset))
            to[from[row] = row / c.height_out * c.height_in + *height] = row;
        }
      }
    }

    std::vector<std::vector<int>> sources, readers;
  };

  int taps() const { return static_cast<int>(c_.height_offsets.size()); }
  int FirstCol(int time, int tap) const { return (time * taps() + tap) * c_.channels; }

  std::vector<Block> Patches(Pass& p) const {
    std::vector<Block> blocks;
    for (int time = 0; time < std::ssize(p.inputs); ++time) {
      for (int tap = 0; tap < taps(); ++tap) {
        blocks.push_back({InRowsOf(c_.channels, p.inputs[time].data), 0, FirstCol(time, tap),
                          p.State<Picks>(c_).sources[tap]});
      }
    }
    blocks.push_back(p.Ones(p.y.rows() * c_.height_out, p.weights.cols() - 1));
    return blocks;
  }

  HeightConvolution c_;
};

}  // namespace

Tensor ConvolveHeights(const Tensor& x, const HeightConvolution& c, Parameter& weights) {
  JEBENA_CHECK(x.cols() == c.height_in * c.channels && weights.weight_cols() == c.weight_cols());
  return x.graph().Add(std::make_shared<HeightConvolutionOp>(c), AtOffsets(x, c.time_offsets),
                       c.height_out * c.filters, &weights);
}

}  // namespace jebena

#include "device/rows.h"
#include "ops/ops.h"

namespace jebena {
namespace {

class HeightSumOp final : public Op {
 public:
  const char* name() const override { return "HeightSum"; }
  TimeMap time_map() const override { return {.reach = TimeMap::kWindow, .sums_height = true}; }

  void Forward(Pass& p) const override {
    const BasicMatrix<int>& sources = p.State<Pixels>().sources;
    std::vector<Block> terms;
    for (int y = 0; y < sources.rows(); ++y) terms.push_back({p.x, 0, 0, sources.Row(y)});
    const std::vector<float> ones(terms.size(), 1);
    const Target sum{p.y};
    p.device.Combine({ones.data(), 1, sources.rows()}, terms, {&sum, 1});
  }

  void Backward(Pass& p, Gradients&) const override {
    CopyRows(p.device, {p.dy, 0, 0, p.State<Pixels>().readers}, {p.dx});
  }

 private:
  struct Pixels {
    explicit Pixels(const Pass& p)
        : sources(std::ranges::max(p.inputs[0].shape->heights), p.y.rows()), readers(p.x.rows()) {
      std::ranges::fill(sources.values(), kNoRow);
      const ImageGrid grid = p.inputs[0].shape->layout.Grid(p.inputs[0].shape->heights);
      const auto frames = p.shape.layout.RowsBySequence();
      for (size_t n = 0; n < frames.size(); ++n) {
        const ImageGrid::Image& image = grid.images[n];
        for (int x = 0; x < image.width; ++x) {
          for (int y = 0; y < image.height; ++y)
            readers[sources(y, frames[n][x]) = grid.Row(image, x, y)] = frames[n][x];
        }
      }
    }

    BasicMatrix<int> sources;  // By height, then by frame.
    std::vector<int> readers;
  };
};

}  // namespace

Tensor SumOverHeight(const Tensor& x) {
  return x.graph().Add(std::make_shared<HeightSumOp>(), {x}, x.cols());
}

}  // namespace jebena

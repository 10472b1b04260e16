// Multiplication by factors that are drawn on the host, from a stream for each sequence.
#include <numeric>

#include "ops/ops.h"

namespace jebena {
namespace {

class MaskOp : public Op {
 public:
  explicit MaskOp(int64_t key) : key_(key) {}

  const char* name() const override { return "Mask"; }
  bool IsIdentity(Mode mode) const override { return mode != Mode::kTraining; }

  void Forward(Pass& p) const override {
    Host& host = p.State<Host>();
    Draw(p.shape, p.random.For(key_), host);
    p.device.Upload(host.factors, p.kept);
    Recompute(p);
  }
  void Recompute(Pass& p) const override { Apply(p, p.x, p.y); }
  void Backward(Pass& p, Gradients&) const override { Apply(p, p.dy, p.dx); }

 protected:
  struct Host {
    explicit Host(const Pass& p) : factors(p.kept.rows(), p.kept.cols()) {}

    Matrix factors;
    std::vector<std::vector<int>> rows;  // By sequence, once they are needed.
  };

  virtual void Draw(const Shape& shape, Random random, Host& host) const = 0;
  virtual void Apply(Pass& p, ConstMatrixView from, MatrixView to) const = 0;

 private:
  int64_t key_;
};

class ColumnMaskOp final : public MaskOp {
 public:
  ColumnMaskOp(int64_t key, std::function<void(Random, std::span<float>)> draw)
      : MaskOp(key), draw_(std::move(draw)) {}

  Needs NeedsAt(const Site& site) const override {
    return {.kept_rows = std::accumulate(site.output.heights.begin(), site.output.heights.end(), 0),
            .kept_cols = site.output.cols};
  }

 private:
  void Draw(const Shape& shape, Random random, Host& host) const override {
    for (int n = 0, row = 0; n < std::ssize(shape.heights); ++n) {
      for (int y = 0; y < shape.heights[n]; ++y) draw_(random.For(n), host.factors.Row(row++));
    }
  }

  // One call for all neighbouring runs that have the same sequences.
  void Apply(Pass& p, ConstMatrixView from, MatrixView to) const override {
    const std::vector<RowLayout::Run>& runs = p.shape.layout.runs();
    for (auto run = runs.begin(), end = run; run != runs.end(); run = end) {
      int rows = 0;
      for (; end != runs.end() && end->sequences == run->sequences; ++end)
        rows += end->frames * end->sequences;
      p.device.Multiply(from.Rows(run->first_row, rows), p.kept.Rows(0, run->sequences),
                        to.Rows(run->first_row, rows));
    }
  }

  std::function<void(Random, std::span<float>)> draw_;
};

class FrameMaskOp final : public MaskOp {
 public:
  FrameMaskOp(int64_t key, std::function<void(Random, std::span<const int>, MatrixView)> draw)
      : MaskOp(key), draw_(std::move(draw)) {}

  Needs NeedsAt(const Site& site) const override {
    return {.kept_rows = site.output.rows(), .kept_cols = site.output.cols};
  }

 private:
  void Draw(const Shape& shape, Random random, Host& host) const override {
    if (host.rows.empty()) host.rows = shape.layout.RowsBySequence();
    std::ranges::fill(host.factors.values(), 1);
    for (int n = 0; n < std::ssize(host.rows); ++n) draw_(random.For(n), host.rows[n], host.factors);
  }
  void Apply(Pass& p, ConstMatrixView from, MatrixView to) const override {
    p.device.Multiply(from, p.kept, to);
  }

  std::function<void(Random, std::span<const int>, MatrixView)> draw_;
};

}  // namespace

Tensor MaskColumns(const Tensor& x, std::function<void(Random, std::span<float>)> draw) {
  return x.graph().Add(std::make_shared<ColumnMaskOp>(x.graph().NewKey(), std::move(draw)), {x}, x.cols());
}

Tensor MaskFrames(const Tensor& x, std::function<void(Random, std::span<const int>, MatrixView)> draw) {
  return x.graph().Add(std::make_shared<FrameMaskOp>(x.graph().NewKey(), std::move(draw)), {x}, x.cols());
}

}  // namespace jebena

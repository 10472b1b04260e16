// Kaldi's ReLU and batch norm. Rewrites join them, and a bypass, into one pass over the matrix.
#include "ops/ops.h"

namespace jebena {
namespace {

class ActivationOp final : public Op {
 public:
  struct Relu {
    Statistics* statistics = nullptr;
    SelfRepair repair = {};
  };
  struct Norm {
    Statistics* statistics = nullptr;
    float epsilon = 0, target_rms = 1;
  };

  ActivationOp(Relu relu, Norm norm, int blocks) : relu_(relu), norm_(norm), blocks_(blocks) {}

  const char* name() const override { return "Activation"; }
  bool adds_a_term() const override { return blocks_ == 1; }

  std::shared_ptr<const Op> After(const Op& first) const override {
    const auto* earlier = dynamic_cast<const ActivationOp*>(&first);
    if (earlier == nullptr || earlier->norm_.statistics != nullptr || relu_.statistics != nullptr ||
        earlier->blocks_ != blocks_)
      return nullptr;
    return std::make_shared<ActivationOp>(earlier->relu_, norm_, blocks_);
  }

  Needs NeedsAt(const Site& site) const override {
    return {.keeps_inputs = site.inputs[0]->has_gradient,
            .kept_rows = Activation::kColumnRows,
            .kept_cols = site.output.cols / blocks_};
  }

  void Forward(Pass& p) const override {
    Matrix& columns = p.State<Columns>().host;
    for (int c = 0; c < columns.cols(); ++c) {
      std::tie(columns(Activation::kMean, c), columns(Activation::kVariance, c)) = Moments(c);
      columns(Activation::kRepair, c) = -Push(c);
    }
    p.device.Upload(columns, p.kept);
    p.device.Activate(Of(p), Blocks(p.x), Blocks(p.y));
    if (Measures(p)) p.device.Download(p.kept, columns);
  }

  void Recompute(Pass& p) const override {
    Activation again = Of(p);
    again.measure = false;
    p.device.Activate(again, Blocks(p.x), Blocks(p.y));
  }

  void Backward(Pass& p, Gradients&) const override {
    if (!p.dx.empty()) p.device.ActivateBackward(Of(p), Blocks(p.x), Blocks(p.dy), Blocks(p.dx));
    p.AddToBands();
  }

  void RecordStatistics(Pass& p) const override {
    if (!Measures(p)) return;
    const Matrix& columns = p.State<Columns>().host;
    const auto mean = columns.Row(Activation::kMean);
    if (norm_.statistics != nullptr)
      norm_.statistics->Add(Blocks(p.y).rows(), mean, columns.Row(Activation::kVariance));
    if (relu_.statistics == nullptr) return;
    Matrix& repeated = p.State<Columns>().repeated;
    for (int c = 0; c < repeated.cols(); c += columns.cols()) {
      std::ranges::copy(mean, &repeated(0, c));
      std::ranges::copy(columns.Row(Activation::kActiveShare), &repeated(1, c));
    }
    relu_.statistics->Add(p.y.rows(), repeated.Row(0), repeated.Row(1));
    relu_.statistics->dims_processed += columns.cols();
    for (const float push : columns.Row(Activation::kRepair))
      relu_.statistics->dims_repaired += push != 0 ? 1 : 0;
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    auto x = relu_.statistics != nullptr ? g.Apply("Relu", c.inputs) : c.inputs[0];
    if (norm_.statistics == nullptr) return x;
    std::vector<float> means, scales;
    for (int i = 0; i < c.cols; ++i) {
      const auto [mean, variance] = Moments(i % (c.cols / blocks_));
      means.push_back(mean);
      scales.push_back(norm_.target_rms / std::sqrt(variance + norm_.epsilon));
    }
    return g.Apply("Mul", {g.Apply("Sub", {x, g.Floats(means, {c.cols})}), g.Floats(scales, {c.cols})});
  }

 private:
  struct Columns {
    explicit Columns(const Pass& p) : host(Activation::kColumnRows, p.kept.cols()), repeated(2, p.y.cols()) {}
    Matrix host, repeated;
  };

  MatrixView Blocks(MatrixView frames) const {
    return blocks_ == 1 ? frames : InRowsOf(frames.cols() / blocks_, frames);
  }

  bool Measures(const Pass& p) const {
    return p.mode != Mode::kInference && !(norm_.statistics != nullptr && norm_.statistics->fixed);
  }

  Activation Of(const Pass& p) const {
    const Activation::Norm norm = Measures(p) ? Activation::kBatchMoments : Activation::kStoredMoments;
    return {.rectify = relu_.statistics != nullptr,
            .norm = norm_.statistics != nullptr ? norm : Activation::kNoNorm,
            .epsilon = norm_.epsilon,
            .target_rms = norm_.target_rms,
            .measure = Measures(p),
            .columns = p.kept,
            .bypass = p.blocks,
            .bypass_scale = p.links.empty() ? 0 : p.links[0].scale};
  }

  std::pair<float, float> Moments(int col) const {
    const Statistics* s = norm_.statistics;
    return s != nullptr && s->count > 0 ? std::pair(s->mean[col], s->second[col]) : std::pair(0.0F, 1.0F);
  }

  float Push(int unit) const {
    const Statistics* s = relu_.statistics;
    if (s == nullptr || s->count == 0 || s->second.empty()) return 0;
    const auto [scale, lower, upper] = relu_.repair;
    float slope = 0;
    for (size_t i = unit; i < s->second.size(); i += s->second.size() / blocks_) slope += s->second[i];
    slope /= static_cast<float>(blocks_);
    return slope <= lower ? scale : slope > upper ? -scale : 0;
  }

  Relu relu_;
  Norm norm_;
  int blocks_;
};

}  // namespace

Tensor Rectify(const Tensor& x, Statistics& statistics, SelfRepair repair, int blocks) {
  return x.graph().Add(
      std::make_shared<ActivationOp>(ActivationOp::Relu{&statistics, repair}, ActivationOp::Norm{}, blocks),
      {x}, x.cols());
}

Tensor BatchNorm(const Tensor& x, Statistics& statistics, float epsilon, float target_rms, int blocks) {
  return x.graph().Add(
      std::make_shared<ActivationOp>(ActivationOp::Relu{},
                                     ActivationOp::Norm{&statistics, epsilon, target_rms}, blocks),
      {x}, x.cols());
}

}  // namespace jebena

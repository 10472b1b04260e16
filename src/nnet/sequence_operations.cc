// The forward and backward passes of the components in sequence_component.h.
#include "nnet/step_operation.h"
#include "nnet/taps.h"
#include "nnet/winograd.h"

namespace jebena {
namespace {

// The same values in rows of another length, such as one for each height of each frame.
MatrixView InRowsOf(int cols, MatrixView matrix) {
  if (matrix.empty()) return matrix;
  return {matrix.data(), static_cast<int>(int64_t{matrix.rows()} * matrix.cols() / cols), cols};
}

// What both ways of convolving share: rows by height, and weight norm.
class ConvolutionOperation : public SequenceOperation<Convolution> {
 public:
  ConvolutionOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : SequenceOperation(workspace, step, written) {
    x_ = InRowsOf(c_.sliding.channels, x_);
    dx_ = InRowsOf(c_.sliding.channels, dx_);
    y_ = InRowsOf(c_.filters, y_);
    dy_ = InRowsOf(c_.filters, dy_);
  }

 protected:
  ConstMatrixView Weights() const {
    return c_.weight_norm ? Scratch().Rows(0, c_.filters).Cols(0, cols_) : Stored();
  }
  ConstMatrixView Bias() const { return parameters_.Cols(cols_, 1); }

  void PrepareWeights() {
    if (c_.weight_norm)
      ops_.NormalizeWeights(Stored(), Gains(), Scratch().Rows(0, c_.filters).Cols(0, cols_));
  }
  // `gradient` has the parameters' shape, and holds the gradient of the weights and the bias.
  void Report(MatrixView gradient, GradientSink sink) {
    if (c_.weight_norm)
      ops_.NormalizeWeightsBackward(Stored(), Gains(), gradient.Cols(0, cols_), gradient.Cols(cols_ + 1, 1));
    sink(step_.component, gradient, {});
  }

  int cols_ = c_.weight_cols();

 private:
  ConstMatrixView Stored() const { return parameters_.Cols(0, cols_); }
  ConstMatrixView Gains() const { return parameters_.Cols(cols_ + 1, 1); }
};

// One product in each direction, whose operand picks its rows through the taps' tables.
class PlainConvolution : public ConvolutionOperation {
 public:
  PlainConvolution(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : ConvolutionOperation(workspace, step, written) {
    for (int tap = 0, channels = c_.sliding.channels; tap < c_.sliding.taps(); ++tap) {
      patches_.push_back({x_, 0, tap * channels, taps_.sources.Row(tap)});
      if (taps_.readers.empty()) continue;
      gradients_.push_back({dy_, 0, tap * c_.filters, taps_.readers.Row(tap)});
      stacked_weights_.push_back({Weights().Cols(tap * channels, channels), tap * c_.filters, 0});
    }
    patches_.push_back(Ones(y_.rows(), cols_));
  }

  void Forward(Random) override {
    PrepareWeights();
    const Block weights[] = {{Weights()}, {Bias(), 0, cols_}};
    device_.Gemm(1, Patches(), kPlain, {c_.filters, cols_ + 1, weights}, kTransposed, 0, y_);
  }

  void Backward(GradientSink sink) override {
    if (c_.weight_norm) {
      const MatrixView gradient = Scratch().Rows(c_.filters, c_.filters);
      device_.Gemm(1, dy_, kTransposed, Patches(), kPlain, 0, gradient.Cols(0, cols_ + 1));
      Report(gradient, sink);
    } else {
      sink(step_.component, Patches(), dy_);
    }
    if (dx_.empty()) return;
    const int depth = c_.sliding.taps() * c_.filters;
    device_.Gemm(1, {dx_.rows(), depth, gradients_}, kPlain, {depth, dx_.cols(), stacked_weights_}, kPlain, 0,
                 dx_);
  }

 private:
  BlockMatrix Patches() const { return {y_.rows(), cols_ + 1, patches_}; }

  Taps taps_{c_.sliding, LayoutOf(step_.input), LayoutOf(step_.output), step_.heights,
             w_.backward && !dx_.empty()};
  std::vector<Block> patches_, gradients_, stacked_weights_;
};

class FastConvolution : public ConvolutionOperation {
 public:
  using ConvolutionOperation::ConvolutionOperation;

  void Forward(Random) override {
    PrepareWeights();
    winograd_.Forward(x_, Weights(), Bias(), y_, w_.Data(step_.temporary).data());
  }
  void Backward(GradientSink sink) override {
    Report(winograd_.Backward(x_, Weights(), dy_, dx_, w_.Gradient(step_.temporary).data()), sink);
  }

 private:
  Winograd winograd_{device_, c_, LayoutOf(step_.input), LayoutOf(step_.output)};
};

class PoolingOperation : public SequenceOperation<Pooling> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { ops_.Pool(taps_.sources, ByHeight(x_), ByHeight(y_), ByHeight(Scratch())); }
  void Backward(GradientSink) override {
    ops_.PoolBackward(taps_.readers, ByHeight(Scratch()), ByHeight(dy_), ByHeight(dx_));
  }

 private:
  MatrixView ByHeight(MatrixView matrix) const { return InRowsOf(c_.sliding.channels, matrix); }

  Taps taps_{c_.sliding, LayoutOf(step_.input), LayoutOf(step_.output), step_.heights, w_.backward};
};

// Only the recurrence goes step by step. The input's share of the gates, and all the gradients, are products
// over the whole sequence.
class LstmOperation : public SequenceOperation<Lstm> {
 public:
  LstmOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : SequenceOperation(workspace, step, written), previous_rows_(y_.rows(), kNoRow) {
    for (const RowLayout::Slot& slot : LayoutOf(step.output).slots())
      steps_.push_back({slot.first_row, slot.sequences});
    if (c_.backward) std::ranges::reverse(steps_);
    for (size_t i = 1; i < steps_.size(); ++i) {
      for (int n = 0; n < std::min(steps_[i].sequences, steps_[i - 1].sequences); ++n)
        previous_rows_[steps_[i].first + n] = steps_[i - 1].first + n;
    }
    const int gates = Lstm::kGates * c_.dim;
    pass_ = {parameters_.Cols(from_below_, c_.dim), steps_, Scratch().Cols(0, gates),
             Scratch().Cols(gates, c_.dim)};
    inputs_ = {{x_}, Ones(y_.rows(), c_.input_dim), {y_, 0, from_below_, previous_rows_}};
  }

  void Forward(Random) override {
    device_.Gemm(1, {y_.rows(), from_below_, std::span(inputs_).first(2)}, kPlain,
                 parameters_.Cols(0, from_below_), kTransposed, 0, pass_.gates);
    ops_.Lstm(pass_, y_);
  }

  void Backward(GradientSink sink) override {
    ops_.LstmBackward(pass_, dy_);
    sink(step_.component, {y_.rows(), parameters_.cols(), inputs_}, pass_.gates);
    if (!dx_.empty()) device_.Gemm(1, pass_.gates, kPlain, parameters_.Cols(0, c_.input_dim), kPlain, 0, dx_);
  }

 private:
  int from_below_ = c_.input_dim + 1;
  std::vector<StepRows> steps_;
  std::vector<int> previous_rows_;
  std::vector<Block> inputs_;
  LstmPass pass_;
};

class PointwiseOperation : public SequenceOperation<Pointwise> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { ops_.Apply(function_, x_, y_); }
  void Backward(GradientSink) override { ops_.ApplyBackward(function_, y_, dy_, dx_); }

 private:
  ElementFunction function_ = c_.Function();
};

class GluOperation : public SequenceOperation<Glu> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { ops_.Gate(InRowsOf(2 * half_, x_), InRowsOf(half_, y_)); }
  void Backward(GradientSink) override {
    ops_.GateBackward(InRowsOf(2 * half_, x_), InRowsOf(half_, dy_), InRowsOf(2 * half_, dx_));
  }

 private:
  int half_ = c_.dim / c_.blocks;
};

class LayerNormOperation : public SequenceOperation<LayerNorm> {
 public:
  LayerNormOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : SequenceOperation(workspace, step, written) {
    if (!c_.over_time) return;
    for (const RowLayout::Slot& slot : LayoutOf(step.output).slots()) {
      for (int n = 0; n < slot.sequences; ++n) sequences_.push_back(n);
    }
    groups_ = {sequences_, LayoutOf(step.output).slots()[0].sequences};
  }

  void Forward(Random) override { ops_.Standardize(groups_, c_.epsilon, x_, y_, Scratch()); }
  void Backward(GradientSink) override { ops_.StandardizeBackward(groups_, y_, Scratch(), dy_, dx_); }

 private:
  std::vector<int> sequences_;  // By row.
  RowGroups groups_;
};

class GainOperation : public SequenceOperation<Gain> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { ops_.ScaleColumns(parameters_.Rows(0, 1), parameters_.Rows(1, 1), x_, y_); }
  void Backward(GradientSink sink) override {
    ops_.ScaleColumnsGradient(x_, dy_, Scratch());
    sink(step_.component, Scratch(), {});
    if (!dx_.empty()) ops_.ScaleColumns(parameters_.Rows(0, 1), {}, dy_, dx_);
  }
};

// The mask is never stored: every pass draws it again.
class ElementDropoutOperation : public SequenceOperation<ElementDropout> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { Drop(x_, y_); }
  void Backward(GradientSink) override { Drop(dy_, dx_); }

 private:
  void Drop(ConstMatrixView from, MatrixView to) {
    ops_.DropElements(c_.proportion, w_.random->For(step_.component).BitsAt(0), from, to);
  }
};

}  // namespace

std::unique_ptr<Operation> BindSequenceOperation(const Workspace& w, const Plan::Step& step,
                                                 std::set<int>& written) {
  switch (step.kind) {
    case Plan::Step::kConvolution:
      if (step.temporary != Plan::kNone) return std::make_unique<FastConvolution>(w, step, written);
      return std::make_unique<PlainConvolution>(w, step, written);
    case Plan::Step::kPooling:
      return std::make_unique<PoolingOperation>(w, step, written);
    case Plan::Step::kLstm:
      return std::make_unique<LstmOperation>(w, step, written);
    case Plan::Step::kPointwise:
      return std::make_unique<PointwiseOperation>(w, step, written);
    case Plan::Step::kGlu:
      return std::make_unique<GluOperation>(w, step, written);
    case Plan::Step::kLayerNorm:
      return std::make_unique<LayerNormOperation>(w, step, written);
    case Plan::Step::kGain:
      return std::make_unique<GainOperation>(w, step, written);
    case Plan::Step::kMdlstm:
    case Plan::Step::kHeightSum:
      return BindImageOperation(w, step, written);
    default:
      JEBENA_CHECK(step.kind == Plan::Step::kElementDropout);
      return std::make_unique<ElementDropoutOperation>(w, step, written);
  }
}

}  // namespace jebena

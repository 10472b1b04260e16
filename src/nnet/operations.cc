#include "nnet/operations.h"

#include "nnet/step_operation.h"

namespace jebena {
namespace {

MatrixView SourceOf(const Plan::Link& link, MatrixView value) {
  return value.Rows(link.source_row, link.rows).Cols(link.source_col, link.cols);
}

MatrixView TargetOf(const Plan::Link& link, MatrixView whole) {
  return whole.Rows(link.row, link.rows).Cols(link.col, link.cols);
}

std::vector<Block> BlocksOf(const Workspace& w, const Plan::Step& step) {
  std::vector<Block> blocks;
  for (const Plan::Link& link : step.links)
    blocks.push_back({SourceOf(link, w.Data(link.value)), link.row, link.col});
  return blocks;
}

std::vector<Band> BandsOf(const Workspace& w, const Plan::Step& step, std::set<int>& written) {
  std::map<int, std::set<int>> cuts;
  for (const Plan::Link& link : step.links) {
    const int rows = w.Gradient(link.value).rows();
    if (rows > 0) cuts[link.value].insert({0, link.source_row, link.source_row + link.rows, rows});
  }
  std::vector<Band> bands;
  for (const auto& [value, edges] : cuts) {
    const float beta = written.insert(value).second ? 0 : 1;
    for (auto top = edges.begin(), bottom = std::next(top); bottom != edges.end(); top = bottom++) {
      Band band{w.Gradient(value).Rows(*top, *bottom - *top), beta, {}};
      for (Plan::Link link : step.links) {
        if (link.value != value || link.source_row > *top || link.source_row + link.rows <= *top) continue;
        link.row += *top - link.source_row;
        link.source_row = 0;
        link.rows = band.gradient.rows();
        band.links.push_back(link);
      }
      bands.push_back(std::move(band));
    }
  }
  return bands;
}

// The backward pass of links that were summed.
void AddToBands(Device& device, const std::vector<Band>& bands, MatrixView output_gradient) {
  for (const Band& band : bands) {
    const bool covered = !band.links.empty() && band.links[0].cols == band.gradient.cols();
    if (band.beta == 0 && !covered) device.Fill(0, band.gradient);
    for (const Plan::Link& link : band.links) {
      const float beta = covered && &link == band.links.data() ? band.beta : 1;
      device.Add(link.scale, TargetOf(link, output_gradient), beta, SourceOf(link, band.gradient));
    }
  }
}

class SumOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

  void Forward(Random) override {
    // The first term usually covers the sum from the top down, and so needs no zeros beneath it.
    auto link = step_.links.begin();
    int covered = 0;
    for (; link != step_.links.end() && link->row == covered && link->cols == y_.cols(); ++link) {
      AddLink(*link, 0);
      covered += link->rows;
    }
    if (covered < y_.rows()) device_.Fill(0, y_.Rows(covered, y_.rows() - covered));
    for (; link != step_.links.end(); ++link) AddLink(*link, 1);
  }
  void Backward(GradientSink) override { AddToBands(device_, bands_, dy_); }

 private:
  void AddLink(const Plan::Link& link, float beta) {
    device_.Add(link.scale, SourceOf(link, w_.Data(link.value)), beta, TargetOf(link, y_));
  }
};

class AffineOperation : public StepOperation {
 public:
  AffineOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : StepOperation(workspace, step, written),
        affine_(*ComponentAt<Affine>(step.component)),
        parameters_(w_.parameters[step.component].view()),
        blocks_(BlocksOf(workspace, step)) {
    if (affine_.has_bias) blocks_.push_back({w_.ones.Rows(0, y_.rows()), 0, affine_.weight_cols()});
    // A band's gradient is [dY at each of its links] times [the weights of each, stacked].
    for (const Band& band : bands_) {
      Factors& factors = factors_.emplace_back();
      for (const Plan::Link& link : band.links) {
        factors.gradients.push_back({dy_.Rows(link.row, link.rows), 0, factors.depth});
        factors.weights.push_back({parameters_.Cols(link.col, link.cols), factors.depth, 0});
        factors.depth += dy_.cols();
      }
    }
  }

  void Forward(Random) override { device_.Gemm(1, Input(), kPlain, parameters_, kTransposed, 0, y_); }

  void Backward(GradientSink sink) override {
    if (affine_.is_trainable()) sink(step_.component, Input(), dy_);
    for (size_t i = 0; i < bands_.size(); ++i) {
      const Factors& f = factors_[i];
      const MatrixView gradient = bands_[i].gradient;
      if (f.depth > 0) {
        device_.Gemm(1, {gradient.rows(), f.depth, f.gradients}, kPlain,
                     {f.depth, gradient.cols(), f.weights}, kPlain, bands_[i].beta, gradient);
      } else if (bands_[i].beta == 0) {
        device_.Fill(0, gradient);
      }
    }
  }

 private:
  struct Factors {
    std::vector<Block> gradients, weights;
    int depth = 0;
  };

  BlockMatrix Input() const { return {y_.rows(), parameters_.cols(), blocks_}; }

  const Affine& affine_;
  ConstMatrixView parameters_;
  std::vector<Block> blocks_;
  std::vector<Factors> factors_;
};

class ActivationOperation : public StepOperation {
 public:
  ActivationOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : StepOperation(workspace, step, written),
        relu_(ComponentAt<Nonlinearity>(step.component)),
        norm_(ComponentAt<BatchNorm>(step.batch_norm)),
        bypass_(BlocksOf(workspace, step)),
        columns_(Activation::kColumnRows, y_.cols()) {
    const bool stored = w_.plan.request.mode == Mode::kInference || (norm_ != nullptr && norm_->test_mode);
    activation_.rectify = relu_ != nullptr;
    activation_.measure = !stored;
    activation_.columns = w_.Data(step.scratch);
    activation_.bypass = bypass_;
    if (!bypass_.empty()) activation_.bypass_scale = step.links[0].scale;
    if (norm_ == nullptr) return;
    activation_.norm = stored ? Activation::kStoredMoments : Activation::kBatchMoments;
    activation_.epsilon = norm_->epsilon;
    activation_.target_rms = norm_->target_rms;
  }

  void Forward(Random) override {
    for (int c = 0; c < columns_.cols(); ++c) {
      const bool has_moments = norm_ != nullptr && norm_->count > 0;
      columns_(Activation::kMean, c) = has_moments ? norm_->mean[c] : 0;
      columns_(Activation::kVariance, c) = has_moments ? norm_->variance[c] : 1;
      columns_(Activation::kRepair, c) = Repair(c);
    }
    device_.Upload(columns_, activation_.columns);
    device_.Activate(activation_, x_, y_);
    if (activation_.measure) device_.Download(activation_.columns, columns_);
  }

  void Recompute() override {
    Activation again = activation_;
    again.measure = false;
    device_.Activate(again, x_, y_);
  }

  void Backward(GradientSink) override {
    if (!dx_.empty()) device_.ActivateBackward(activation_, x_, dy_, dx_);
    AddToBands(device_, bands_, dy_);
  }

  void RecordStatistics() override {
    if (!activation_.measure) return;
    const auto mean = columns_.Row(Activation::kMean);
    if (norm_ != nullptr) norm_->AddStatistics(y_.rows(), mean, columns_.Row(Activation::kVariance));
    if (relu_ == nullptr) return;
    relu_->AddStatistics(y_.rows(), mean, columns_.Row(Activation::kActiveShare));
    relu_->dims_processed += relu_->dim;
    for (const float push : columns_.Row(Activation::kRepair)) relu_->dims_repaired += push != 0 ? 1 : 0;
  }

 private:
  // A unit that is hardly ever active, or nearly always, is pushed towards the bend.
  float Repair(int unit) const {
    if (relu_ == nullptr || relu_->count == 0 || relu_->mean_slope.empty()) return 0;
    const auto threshold = [](float set, float usual) {
      return set == Nonlinearity::kUnsetThreshold ? usual : set;
    };
    if (relu_->mean_slope[unit] <= threshold(relu_->lower_threshold, 0.05F)) return relu_->self_repair_scale;
    return relu_->mean_slope[unit] > threshold(relu_->upper_threshold, 0.95F) ? -relu_->self_repair_scale : 0;
  }

  Nonlinearity* relu_;
  BatchNorm* norm_;
  std::vector<Block> bypass_;
  Matrix columns_;
  Activation activation_;
};

class LogSoftmaxOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

  void Forward(Random) override { device_.LogSoftmax(x_, y_); }
  void Backward(GradientSink) override { device_.LogSoftmaxBackward(y_, dy_, dx_); }
};

class NormalizeOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

  void Forward(Random) override { device_.NormalizeRows(target_rms_, x_, y_); }
  void Backward(GradientSink) override { device_.NormalizeRowsBackward(target_rms_, x_, dy_, dx_); }

 private:
  float target_rms_ = ComponentAt<Normalize>(step_.component)->target_rms;
};

std::unique_ptr<Operation> Bind(const Workspace& w, const Plan::Step& step, std::set<int>& written) {
  switch (step.kind) {
    case Plan::Step::kAffine:
      return std::make_unique<AffineOperation>(w, step, written);
    case Plan::Step::kActivation:
      return std::make_unique<ActivationOperation>(w, step, written);
    case Plan::Step::kLogSoftmax:
      return std::make_unique<LogSoftmaxOperation>(w, step, written);
    case Plan::Step::kNormalize:
      return std::make_unique<NormalizeOperation>(w, step, written);
    case Plan::Step::kDropout:
    case Plan::Step::kMask:
      return BindMaskOperation(w, step, written);
    case Plan::Step::kSum:
      return std::make_unique<SumOperation>(w, step, written);
    default:
      return BindSequenceOperation(w, step, written);
  }
}

}  // namespace

StepOperation::StepOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
    : w_(workspace),
      device_(workspace.device),
      step_(step),
      y_(w_.Data(step.output)),
      dy_(w_.Gradient(step.output)),
      bands_(BandsOf(workspace, step, written)) {
  if (step.input == Plan::kNone) return;
  x_ = w_.Data(step.input);
  dx_ = w_.Gradient(step.input);
}

std::vector<std::unique_ptr<Operation>> BindOperations(const Workspace& workspace) {
  const std::vector<Plan::Step>& steps = workspace.plan.steps;
  std::vector<std::unique_ptr<Operation>> operations(steps.size());
  std::set<int> written;
  for (size_t i = steps.size(); i-- > 0;) operations[i] = Bind(workspace, steps[i], written);
  return operations;
}

}  // namespace jebena

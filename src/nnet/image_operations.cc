// The forward and backward passes of the components that only networks over images have.
#include "nnet/step_operation.h"

namespace jebena {
namespace {

class MdlstmOperation : public SequenceOperation<Mdlstm> {
 public:
  using SequenceOperation::SequenceOperation;

  void Forward(Random) override { ops_.Mdlstm(pass_, x_, y_); }
  void Backward(GradientSink sink) override {
    const MatrixView gradient(w_.Gradient(step_.temporary).data(), parameters_.rows(), parameters_.cols());
    ops_.MdlstmBackward(pass_, x_, dy_, dx_, gradient);
    sink(step_.component, gradient, {});
  }

 private:
  ImageGrid grid_ = LayoutOf(step_.input).Grid(step_.heights);
  MdlstmPass pass_{parameters_, &grid_, Scratch()};
};

class HeightSumOperation : public SequenceOperation<HeightSum> {
 public:
  HeightSumOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written)
      : SequenceOperation(workspace, step, written),
        sources_(std::ranges::max(step.heights), y_.rows()),
        readers_(x_.rows()),
        ones_(sources_.rows(), 1) {
    std::ranges::fill(sources_.values(), kNoRow);
    const ImageGrid grid = LayoutOf(step.input).Grid(step.heights);
    const auto frames = LayoutOf(step.output).RowsBySequence();
    for (size_t n = 0; n < frames.size(); ++n) {
      const ImageGrid::Image& image = grid.images[n];
      for (int x = 0; x < image.width; ++x) {
        for (int y = 0; y < image.height; ++y)
          readers_[sources_(y, frames[n][x]) = grid.Row(image, x, y)] = frames[n][x];
      }
    }
    for (int y = 0; y < sources_.rows(); ++y) terms_.push_back({x_, 0, 0, sources_.Row(y)});
  }

  void Forward(Random) override { Sum(terms_, {y_}); }
  void Backward(GradientSink) override {
    const Block spread{dy_, 0, 0, readers_};
    Sum({&spread, 1}, {dx_});
  }

 private:
  void Sum(std::span<const Block> terms, const Target& sum) {
    ops_.Combine({ones_.data(), 1, static_cast<int>(terms.size())}, terms, {&sum, 1});
  }

  BasicMatrix<int> sources_;  // By height, then by frame.
  std::vector<int> readers_;
  std::vector<float> ones_;
  std::vector<Block> terms_;
};

}  // namespace

std::unique_ptr<Operation> BindImageOperation(const Workspace& w, const Plan::Step& step,
                                              std::set<int>& written) {
  if (step.kind == Plan::Step::kMdlstm) return std::make_unique<MdlstmOperation>(w, step, written);
  return std::make_unique<HeightSumOperation>(w, step, written);
}

}  // namespace jebena

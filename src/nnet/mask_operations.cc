// Dropout and SpecAugment with masks that are drawn on the host.
#include "nnet/step_operation.h"

namespace jebena {
namespace {

// Regions may wrap around, so that every column is as likely to be in one.
void ZeroColumnRegions(const Dropout& dropout, Random draws, std::span<float> mask) {
  std::ranges::fill(mask, 1);
  int left =
      draws.Between(0, static_cast<int>(std::lround(dropout.zeroed_limit * static_cast<float>(dropout.dim))));
  for (int regions = draws.Between(1, dropout.regions_limit); regions > 0 && left > 0; --regions) {
    const int width = regions == 1 ? left : draws.Between(0, left), first = draws.Below(mask.size());
    for (int i = first; i < first + width; ++i) mask[i % mask.size()] = 0;
    left -= width;
  }
}

void DrawFactors(const Dropout& dropout, Random draws, std::span<float> mask) {
  const double p = dropout.proportion;
  for (float& factor : mask) {
    const double u = draws.Uniform();
    factor = static_cast<float>(dropout.continuous ? 1 - 2 * p + 4 * p * u : u < p ? 0 : 1 / (1 - p));
  }
}

// A mask for each sequence, or for each image.
class DropoutOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

  void Forward(Random random) override {
    const Dropout& dropout = *ComponentAt<Dropout>(step_.component);
    for (int n = 0, top = 0; n < std::ssize(step_.heights); top += step_.heights[n++]) {
      for (int row = top; row < top + step_.heights[n]; ++row) {
        (dropout.zeroed_limit > 0 ? ZeroColumnRegions : DrawFactors)(
            dropout, random.For(step_.component).For(n), host_mask_.Row(row));
      }
    }
    device_.Upload(host_mask_, mask_);
    Apply(x_, y_);
  }
  void Recompute() override { Apply(x_, y_); }
  void Backward(GradientSink) override { Apply(dy_, dx_); }

 private:
  // One call for each run of times that have the same sequences.
  void Apply(ConstMatrixView from, MatrixView to) {
    const std::vector<RowLayout::Slot>& slots = LayoutOf(step_.output).slots();
    for (auto run = slots.begin(), end = run; run != slots.end(); run = end) {
      while (end != slots.end() && end->sequences == run->sequences) ++end;
      const int first = run->first_row, rows = static_cast<int>(end - run) * run->sequences;
      device_.Multiply(from.Rows(first, rows), mask_.Rows(0, run->sequences), to.Rows(first, rows));
    }
  }

  MatrixView mask_ = w_.Data(step_.scratch);
  Matrix host_mask_{mask_.rows(), mask_.cols()};
};

// A mask for each row.
class MaskOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

  void Forward(Random random) override {
    const Component& component = w_.network.components[step_.component].component;
    std::ranges::fill(host_mask_.values(), 1);
    for (size_t n = 0; n < rows_.size(); ++n) {
      const Random draws = random.For(step_.component).For(static_cast<int>(n));
      const auto* runs = std::get_if<TimeMask>(&component);
      runs ? ZeroRuns(*runs, draws, rows_[n]) : ZeroBands(std::get<BandMask>(component), draws, rows_[n]);
    }
    device_.Upload(host_mask_, mask_);
    Recompute();
  }
  void Recompute() override { device_.Multiply(x_, mask_, y_); }
  void Backward(GradientSink) override { device_.Multiply(dy_, mask_, dx_); }

 private:
  void ZeroRows(std::span<const int> rows) {
    for (const int row : rows) std::ranges::fill(host_mask_.Row(row), 0);
  }

  // Zeroed and kept runs alternate, with mean lengths in the ratio of their shares.
  void ZeroRuns(const TimeMask& c, Random draws, std::span<const int> rows) {
    const double longest_kept = (c.longest + 1) * (1 - double{c.proportion}) / c.proportion - 1;
    const int kept_limit = static_cast<int>(std::clamp(std::round(longest_kept), 1.0, 1e9));
    for (bool zeroed = draws.Uniform() < c.proportion; !rows.empty(); zeroed = !zeroed) {
      const size_t run = std::min<size_t>(draws.Between(1, zeroed ? c.longest : kept_limit), rows.size());
      if (zeroed) ZeroRows(rows.first(run));
      rows = rows.subspan(run);
    }
  }

  void ZeroBands(const BandMask& c, Random draws, std::span<const int> rows) {
    for (int band = 0; band < c.frequency_masks; ++band) {
      const int width = draws.Between(0, c.frequency_width), first = draws.Between(0, c.dim - width);
      for (const int row : rows) std::fill_n(&host_mask_(row, first), width, 0);
    }
    const int frames = static_cast<int>(rows.size());
    const int widest = std::min(c.time_width, static_cast<int>(c.time_share * static_cast<float>(frames)));
    for (int band = 0; band < c.time_masks; ++band) {
      const int width = draws.Between(0, widest);
      ZeroRows(rows.subspan(draws.Between(0, frames - width), width));
    }
  }

  std::vector<std::vector<int>> rows_ = LayoutOf(step_.output).RowsBySequence();
  MatrixView mask_ = w_.Data(step_.scratch);
  Matrix host_mask_{mask_.rows(), mask_.cols()};
};

}  // namespace

std::unique_ptr<Operation> BindMaskOperation(const Workspace& w, const Plan::Step& step,
                                             std::set<int>& written) {
  if (step.kind == Plan::Step::kDropout) return std::make_unique<DropoutOperation>(w, step, written);
  return std::make_unique<MaskOperation>(w, step, written);
}

}  // namespace jebena

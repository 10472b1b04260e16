#include "engine/sum.h"

namespace jebena {
namespace {

MatrixView TargetOf(const Link& link, MatrixView whole) {
  return whole.Rows(link.row, link.rows).Cols(link.col, link.cols);
}

class SumOfTerms final : public Op {
 public:
  const char* name() const override { return "Sum"; }

  Needs NeedsAt(const Site&) const override { return {.halves = {.gives_dx = true}}; }

  void Forward(Pass& p) const override {
    const auto is_plain = [&](const Link& link) {
      return link.rows == p.y.rows() && link.cols == p.y.cols() && link.scale == 1;
    };
    // A branch and its bypass, in one pass.
    if (p.links.size() == 2 && std::ranges::all_of(p.links, is_plain))
      return p.device.Map({Formula::kPlus}, p.blocks[0].view, p.blocks[1].view, p.y);
    const auto add = [&](size_t i, float beta) {
      p.device.Add(p.links[i].scale, p.blocks[i].view, beta, TargetOf(p.links[i], p.y));
    };
    // The first term usually covers the sum from the top down, and so needs no zeros beneath it.
    size_t i = 0;
    int covered = 0;
    for (; i < p.links.size() && p.links[i].row == covered && p.links[i].cols == p.y.cols(); ++i) {
      add(i, 0);
      covered += p.links[i].rows;
    }
    if (covered < p.y.rows()) p.device.Fill(0, p.y.Rows(covered, p.y.rows() - covered));
    for (; i < p.links.size(); ++i) add(i, 1);
  }
  void Backward(Pass& p, Gradients&) const override { p.AddToBands(); }
};

}  // namespace

const std::shared_ptr<const Op>& SumOp() {
  static const std::shared_ptr<const Op> kSum = std::make_shared<SumOfTerms>();
  return kSum;
}

void Pass::AddToBands() const {
  for (const Band& band : bands) {
    if (band.gradient.is_rounded()) {
      device.Round(TargetOf(band.links[0], dy), band.gradient.halves);
      continue;
    }
    const bool covered = !band.links.empty() && band.links[0].cols == band.gradient.cols();
    if (band.beta == 0 && !covered) device.Fill(0, band.gradient);
    for (const Link& link : band.links) {
      const float beta = covered && &link == band.links.data() ? band.beta : 1;
      device.Add(link.scale, TargetOf(link, dy), beta, band.gradient.Cols(link.source_col, link.cols));
    }
  }
}

}  // namespace jebena

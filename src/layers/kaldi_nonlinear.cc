// Kaldi's nonlinearities and norms.
#include <cmath>

#include "layers/fields.h"
#include "layers/kaldi_weights.h"

namespace jebena {
namespace {

int BlocksOf(const Component& c) { return c.InputDim() / c.BlockDim(); }

void TransferBlockDim(Component& c, Fields& fields, bool always) {
  int block = fields.reading() ? 0 : c.BlockDim();
  if (fields.Has("<BlockDim>", always || block != c.InputDim())) fields.Always("<BlockDim>", block);
  if (fields.reading()) c.settings.At<int>("block-dim") = block;
}

template <Statistics::Kind kKind>
void TransferNonlinearity(Component& c, Fields& fields) {
  Statistics& s = fields.reading() ? c.statistics.emplace_back(Statistics{kKind}) : c.statistics[0];
  fields.Always("<Dim>", c.settings.At<int>("dim"));
  TransferBlockDim(c, fields, false);
  fields.Always("<ValueAvg>", s.mean);
  fields.Always("<DerivAvg>", s.second);
  fields.Always("<Count>", s.count);
  fields.Newer("<OderivRms>", s.gradient_rms);
  fields.Newer("<OderivCount>", s.gradient_count);
  fields.Newer("<NumDimsSelfRepaired>", s.dims_repaired);
  fields.Newer("<NumDimsProcessed>", s.dims_processed);
  fields.Unless("<SelfRepairLowerThreshold>", c.settings.At<float>("self-repair-lower-threshold"),
                kUnsetThreshold);
  fields.Unless("<SelfRepairUpperThreshold>", c.settings.At<float>("self-repair-upper-threshold"),
                kUnsetThreshold);
  fields.Unless("<SelfRepairScale>", c.settings.At<float>("self-repair-scale"), 0);
}

std::string DescribeNonlinearity(const Component& c) {
  const Statistics& s = c.statistics[0];
  if (s.count == 0 || s.mean.empty() || s.second.empty()) return "";
  return fmt::format(
      ", self-repair-scale={:g}, count={:.3g}, self-repaired-proportion={:.3g}, value-avg={}, deriv-avg={}",
      c.settings.Float("self-repair-scale"), s.count, s.dims_repaired / std::max(s.dims_processed, 1.0),
      Spread(s.mean), Spread(s.second));
}

template <Statistics::Kind kKind>
ComponentType NonlinearityType(ComponentType::Apply apply) {
  const auto init = [](Component& c, ConfigLine&, Random) { c.statistics.push_back({kKind}); };
  return {.settings = {Setting::Dim("dim"),
                       Setting::Int("block-dim", 0, 0),
                       {"self-repair-scale", 0.0F},
                       {"self-repair-lower-threshold", kUnsetThreshold},
                       {"self-repair-upper-threshold", kUnsetThreshold}},
          .apply = apply,
          .kaldi = {init, TransferNonlinearity<kKind>, DescribeNonlinearity}};
}

}  // namespace

ComponentType RectifiedLinearComponent() {
  return NonlinearityType<Statistics::kSlopes>([](Component& c, const Scope&, const Tensor& x) {
    SelfRepair repair{c.settings.Float("self-repair-scale")};
    if (const float lower = c.settings.Float("self-repair-lower-threshold"); lower != kUnsetThreshold)
      repair.lower = lower;
    if (const float upper = c.settings.Float("self-repair-upper-threshold"); upper != kUnsetThreshold)
      repair.upper = upper;
    return Rectify(x, c.statistics[0], repair, BlocksOf(c));
  });
}

// These two are measured and repaired only within an LSTM.
ComponentType SigmoidComponent() {
  return NonlinearityType<Statistics::kSlopes>(
      [](Component&, const Scope&, const Tensor& x) { return Sigmoid(x); });
}

ComponentType TanhComponent() {
  return NonlinearityType<Statistics::kSlopes>(
      [](Component&, const Scope&, const Tensor& x) { return Map({Formula::kTanh}, {x}); });
}

ComponentType ElementwiseProductComponent() {
  const auto transfer = [](Component& c, Fields& fields) {
    fields.Always("<InputDim>", c.settings.At<int>("input-dim"));
    fields.Always("<OutputDim>", c.settings.At<int>("output-dim"));
  };
  const auto apply = [](Component& c, const Scope&, const Tensor& x) {
    const int dim = c.settings.Int("output-dim");
    if (x.cols() != 2 * dim) Fail("only products of two factors are supported");
    return x.Cols(0, dim) * x.Cols(dim, dim);
  };
  return {.settings = {Setting::Dim("input-dim"), Setting::Dim("output-dim")},
          .apply = apply,
          .kaldi = {nullptr, transfer}};
}

ComponentType LogSoftmaxComponent() {
  return NonlinearityType<Statistics::kOnlyCarried>([](Component& c, const Scope&, const Tensor& x) {
    if (BlocksOf(c) != 1) Fail("a block-dim is not supported");
    return LogSoftmax(x);
  });
}

ComponentType BatchNormComponent() {
  const auto init = [](Component& c, ConfigLine& line, Random) {
    const std::vector<float> zeros(c.BlockDim());
    c.statistics.push_back(
        {.fixed = line.Take<bool>("test-mode").value_or(false), .mean = zeros, .second = zeros});
  };
  const auto transfer = [](Component& c, Fields& fields) {
    Statistics& s = fields.reading() ? c.statistics.emplace_back() : c.statistics[0];
    fields.Always("<Dim>", c.settings.At<int>("dim"));
    TransferBlockDim(c, fields, true);
    fields.Always("<Epsilon>", c.settings.At<float>("epsilon"));
    fields.Always("<TargetRms>", c.settings.At<float>("target-rms"));
    fields.Always("<TestMode>", s.fixed);
    fields.Always("<Count>", s.count);
    fields.Always("<StatsMean>", s.mean);
    fields.Always("<StatsVar>", s.second);
  };
  const auto describe = [](const Component& c) {
    const Statistics& s = c.statistics[0];
    return fmt::format(
        ", epsilon={:g}, target-rms={:g}, count={:g}, test-mode={}, data-mean={}, data-variance={}",
        c.settings.Float("epsilon"), c.settings.Float("target-rms"), s.count, s.fixed, Spread(s.mean),
        Spread(s.second));
  };
  return {.settings = {Setting::Dim("dim"), Setting::Int("block-dim", 0, 0),
                       Setting::Positive("epsilon", 1e-3F), Setting::Positive("target-rms", 1)},
          .apply =
              [](Component& c, const Scope&, const Tensor& x) {
                return BatchNorm(x, c.statistics[0], c.settings.Float("epsilon"),
                                 c.settings.Float("target-rms"), BlocksOf(c));
              },
          .kaldi = {init, transfer, describe}};
}

ComponentType NormalizeComponent() {
  const auto init = [](Component& c, ConfigLine& line, Random) {
    line.AllowOnly("block-dim", c.InputDim());
    line.AllowOnly("add-log-stddev", false);
  };
  const auto transfer = [](Component& c, Fields& fields) {
    int& dim = c.settings.At<int>("dim");
    fields.Unless("<Dim>", dim, dim);
    fields.Newer("<InputDim>", dim);
    fields.Fixed("<BlockDim>", dim, false);
    fields.Newer("<TargetRms>", c.settings.At<float>("target-rms"));
    fields.Fixed("<AddLogStddev>", false, true);
  };
  return {.settings = {Setting::Dim("dim"), Setting::Positive("target-rms", 1)},
          .apply = [](Component& c, const Scope&,
                      const Tensor& x) { return Renormalize(x, c.settings.Float("target-rms")); },
          .kaldi = {init, transfer, [](const Component& c) {
                      return fmt::format(", target-rms={:g}", c.settings.Float("target-rms"));
                    }}};
}

ComponentType NoOpComponent() {
  const auto transfer = [](Component& c, Fields& fields) {
    fields.Always("<Dim>", c.settings.At<int>("dim"));
    fields.Fixed("<BackpropScale>", 1.0F, true);
  };
  return {.settings = {Setting::Dim("dim")},
          .apply = [](Component&, const Scope&, const Tensor& x) { return x; },
          .kaldi = {[](Component&, ConfigLine& line, Random) { line.AllowOnly("backprop-scale", 1.0F); },
                    transfer}};
}

}  // namespace jebena

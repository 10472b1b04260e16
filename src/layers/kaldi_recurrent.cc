// The types that only Kaldi's LSTMs have. model/kaldi_lstm.cc makes one op of them.
#include "layers/fields.h"
#include "layers/kaldi_weights.h"

namespace jebena {
namespace {

constexpr int kSquashes = PeepholeStep::kSquashes, kPeepholes = PeepholeStep::kPeepholes;

Parameter& DrawRows(Component& c, ConfigLine& line, int rows, int cols, float mean, float deviation,
                    Random random) {
  line.Update("param-stddev", deviation);
  Parameter& p = c.parameters.emplace_back(Parameter{.values = Matrix(rows, cols)});
  for (float& value : p.values.values()) value = mean + deviation * random.Gaussian();
  TakeRules(line, p.rules);
  return p;
}

void InitCells(Component& c, ConfigLine& line, Random random) {
  constexpr Parameter::NaturalGradient kOfSums{
      .used = true, .rank_out = 0, .update_period = 2, .history = 1000};
  DrawRows(c, line, kPeepholes, c.UnitCount(), 0, 1, random).natural = kOfSums;
  c.statistics.assign(kSquashes, {Statistics::kSlopes});
}

// A row of the statistics is that of one sigmoid or tanh.
void TransferCells(Component& c, Fields& fields) {
  Settings& s = c.settings;
  if (fields.reading()) {
    ConfigLine nothing("");
    InitCells(c, nothing, Random(0, ""));
  }
  Parameter& p = c.parameters[0];
  TransferRules(fields, p.rules);
  fields.Always("<Params>", p.values);
  const int cells = s.At<int>("cell-dim") = p.values.cols();
  for (const auto& [token, member] :
       {std::pair("<ValueAvg>", &Statistics::mean), {"<DerivAvg>", &Statistics::second}}) {
    Matrix rows(kSquashes, cells);
    for (int r = 0; r < kSquashes; ++r) std::ranges::copy(c.statistics[r].*member, rows.RowData(r));
    fields.Always(token, rows);
    if (rows.rows() != kSquashes || p.values.rows() != kPeepholes) Fail("its matrices have the wrong shapes");
    for (int r = 0; fields.reading() && r < kSquashes; ++r)
      (c.statistics[r].*member).assign(rows.Row(r).begin(), rows.Row(r).end());
  }

  float &sigmoid = s.At<float>("sigmoid-self-repair-threshold"),
        &tanh = s.At<float>("tanh-self-repair-threshold"), &scale = s.At<float>("self-repair-scale");
  const auto as_list = [&] {
    return std::vector{sigmoid, sigmoid, tanh, sigmoid, tanh, scale, scale, scale, scale, scale};
  };
  std::vector<float> repair = as_list(), shares;
  fields.Always("<SelfRepairConfig>", repair);
  if (repair.size() == as_list().size()) sigmoid = repair[0], tanh = repair[2], scale = repair.back();
  if (repair != as_list()) Fail("its gates must have the same self-repair");

  for (const Statistics& one : c.statistics)
    shares.push_back(static_cast<float>(one.dims_repaired / std::max(one.dims_processed, 1.0)));
  fields.Always("<SelfRepairProb>", shares);
  fields.Unless("<UseDropout>", s.At<bool>("use-dropout"), false);
  double count = c.statistics[0].count;
  fields.Always("<Count>", count);
  if (shares.size() != kSquashes) Fail("its statistics have the wrong shape");
  for (int r = 0; fields.reading() && r < kSquashes; ++r) {
    Statistics& one = c.statistics[r];
    one.count = count, one.dims_processed = count > 0 ? cells : 0,
    one.dims_repaired = shares[r] * one.dims_processed;
  }
}

std::string DescribeCells(const Component& c) {
  std::string text = DescribeWeights(c);
  for (int r = 0; const char* name : {"i_t_sigmoid", "f_t_sigmoid", "c_t_tanh", "o_t_sigmoid", "m_t_tanh"}) {
    const Statistics& s = c.statistics[r++];
    if (s.count == 0 || s.mean.empty()) break;
    text += fmt::format(", {}={{ self-repaired-proportion={:.3g}, value-avg={}, deriv-avg={} }}", name,
                        s.dims_repaired / std::max(s.dims_processed, 1.0), Spread(s.mean), Spread(s.second));
  }
  return text;
}

void InitScales(Component& c, ConfigLine& line, Random random) {
  Parameter& p = DrawRows(c, line, 1, c.InputDim(), line.Take<float>("param-mean").value_or(1), 0, random);
  p.natural = {.used = true, .rank_in = 8, .rank_out = 0, .update_period = 10};
  line.Update("rank", p.natural.rank_in);
  line.Update("update-period", p.natural.update_period);
  line.Update("num-samples-history", p.natural.history);
  line.Update("alpha", p.natural.alpha_in);
}

void TransferScales(Component& c, Fields& fields) {
  Parameter& p = fields.reading()
                     ? c.parameters.emplace_back(Parameter{.natural = {.used = true, .rank_out = 0}})
                     : c.parameters[0];
  TransferRules(fields, p.rules);
  std::vector<float> scales(p.values.values().begin(), p.values.values().end());
  fields.Always("<Params>", scales);
  if (fields.reading())
    p.values = Matrix(1, c.settings.At<int>("dim") = static_cast<int>(scales.size()), scales);
  fields.Fixed("<IsGradient>", false, true);
  fields.Always("<Rank>", p.natural.rank_in);
  fields.Always("<UpdatePeriod>", p.natural.update_period);
  fields.Always("<NumSamplesHistory>", p.natural.history);
  fields.Always("<Alpha>", p.natural.alpha_in);
  float unused = 0;
  fields.Unless("<MaxChangePerMinibatch>", unused, 0);
}

// The counts of what was clipped are diagnostics, which we do not keep.
void TransferTruncation(Component& c, Fields& fields) {
  Settings& s = c.settings;
  fields.Always("<Dim>", s.At<int>("dim"));
  fields.Newer("<Scale>", s.At<float>("scale"));
  fields.Always("<ClippingThreshold>", s.At<float>("clipping-threshold"));
  fields.Always("<ZeroingThreshold>", s.At<float>("zeroing-threshold"));
  fields.Always("<ZeroingInterval>", s.At<int>("zeroing-interval"));
  fields.Always("<RecurrenceInterval>", s.At<int>("recurrence-interval"));
  for (const char* token :
       {"<NumElementsClipped>", "<NumElementsZeroed>", "<NumElementsProcessed>", "<NumZeroingBoundaries>"}) {
    double count = 0;
    fields.Always(token, count);
  }
}

void TransferMask(Component& c, Fields& fields) {
  fields.Always("<OutputDim>", c.settings.At<int>("output-dim"));
  fields.Always("<DropoutProportion>", c.settings.At<float>("dropout-proportion"));
  fields.Newer("<TestMode>", c.settings.At<bool>("test-mode"));
  if (fields.Has("<Continuous>", false)) Fail("a continuous mask is not supported");
}

std::string DescribeSettings(const Component& c) {
  std::string text;
  for (const Setting& setting : c.settings.all) text += fmt::format(", {}={}", setting.name, setting.Text());
  return text;
}

Tensor KeepShape(Component& c, const Scope&, const Tensor& x) {
  for (Parameter& parameter : c.parameters) x.graph().Declare(parameter);
  return x;
}

}  // namespace

// From [z c'], and perhaps three masks, to [c m].
ComponentType LstmNonlinearityComponent() {
  return {.settings = {Setting::Int("cell-dim", 0, 1, kLargestDim / kSquashes),
                       {"use-dropout", false},
                       {"sigmoid-self-repair-threshold", 0.05F},
                       {"tanh-self-repair-threshold", 0.2F},
                       {"self-repair-scale", 1e-5F}},
          .apply = [](Component& c, const Scope& scope,
                      const Tensor& x) { return KeepShape(c, scope, x).Cols(0, 2 * c.UnitCount()); },
          .input_dim =
              [](const Component& c) {
                return kSquashes * c.UnitCount() + (c.settings.Flag("use-dropout") ? kPeepholes : 0);
              },
          .kaldi = {InitCells, TransferCells, DescribeCells},
          .needs_lstm = true};
}

ComponentType NaturalGradientPerElementScaleComponent() {
  return {.settings = {Setting::Dim("dim")},
          .apply = KeepShape,
          .kaldi = {InitScales, TransferScales, DescribeWeights},
          .needs_lstm = true};
}

// A threshold of 0 is none.
ComponentType BackpropTruncationComponent() {
  return {.settings = {Setting::Dim("dim"),
                       {"scale", 1.0F},
                       {"clipping-threshold", 30.0F},
                       {"zeroing-threshold", 15.0F},
                       Setting::Int("zeroing-interval", 20, 1),
                       Setting::Int("recurrence-interval", 1, 1)},
          .apply = KeepShape,
          .kaldi = {nullptr, TransferTruncation, DescribeSettings},
          .needs_lstm = true};
}

// Its node names itself as its input.
ComponentType DropoutMaskComponent() {
  return {.settings = {Setting::Dim("output-dim"),
                       Setting::Proportion("dropout-proportion", 0.5F),
                       {"test-mode", false}},
          .apply = KeepShape,
          .input_dim = [](const Component& c) { return c.settings.Int("output-dim"); },
          .kaldi = {nullptr, TransferMask, DescribeSettings},
          .needs_lstm = true};
}

}  // namespace jebena

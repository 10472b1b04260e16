// Kaldi's convolution over time and height, and the permutation that interleaves its input's feature maps.
#include "layers/fields.h"
#include "layers/kaldi_weights.h"

namespace jebena {
namespace {

using Offsets = std::vector<int>;

void CheckOffsets(const Offsets& offsets, const char* axis) {
  if (offsets.empty() || std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end())
    Fail("its {} offsets must rise", axis);
  if (offsets.front() < -kLargestTimeOffset || offsets.back() > kLargestTimeOffset)
    Fail("a {} offset is too large", axis);
}

HeightConvolution ConvolutionOf(const Settings& s) {
  s.Check();
  HeightConvolution c{.channels = s.Int("num-filters-in"),
                      .filters = s.Int("num-filters-out"),
                      .height_in = s.Int("height-in"),
                      .height_out = s.Int("height-out"),
                      .height_step = s.Int("height-subsample-out"),
                      .time_offsets = s.At<Offsets>("time-offsets"),
                      .height_offsets = s.At<Offsets>("height-offsets")};
  CheckOffsets(c.time_offsets, "time");
  CheckOffsets(c.height_offsets, "height");
  if (std::max(int64_t{c.channels} * c.height_in, int64_t{c.filters} * c.height_out) > kLargestDim)
    Fail("its frames are too large");
  return c;
}

// The others would be zeros wherever an example happens to end.
void NeedAllTimes(const Settings& s, const Offsets& required) {
  if (required != s.At<Offsets>("time-offsets")) Fail("time offsets that are not required are not supported");
}

void InitHeightConvolution(Component& c, ConfigLine& line, Random random) {
  const HeightConvolution shape = ConvolutionOf(c.settings);
  if (const auto required = line.Take<std::string>("required-time-offsets"))
    NeedAllTimes(c.settings, ParseIntList(*required));
  line.AllowOnly("init-unit", false);
  Parameter& p = c.parameters.emplace_back(Parameter{.has_bias = true, .natural = {true}});
  DrawWeights(line, shape.filters, shape.weight_cols(), 0, p, random);
  TakeRules(line, p.rules);
  constexpr int kLargestRank = 80;
  Parameter::NaturalGradient& n = p.natural;
  line.Update("use-natural-gradient", n.used);
  n.rank_in = line.Take<int>("rank-in").value_or(std::min(kLargestRank, (p.values.cols() + 1) / 2));
  n.rank_out = line.Take<int>("rank-out").value_or(std::min(kLargestRank, (p.values.rows() + 1) / 2));
  line.Update("alpha-in", n.alpha_in);
  line.Update("alpha-out", n.alpha_out);
}

// A file lists each pair of a time and a height.
void TransferOffsets(Settings& s, Fields& fields) {
  Offsets &times = s.At<Offsets>("time-offsets"), &heights = s.At<Offsets>("height-offsets");
  const auto grid = [&] {
    Fields::Pairs pairs;
    for (const int time : times) {
      for (const int height : heights) pairs.push_back({time, height});
    }
    return pairs;
  };
  Fields::Pairs pairs = grid();
  fields.Always("<Offsets>", pairs);
  times.clear(), heights.clear();
  for (const auto& [time, height] : pairs) {
    if (times.empty() || time != times.back()) times.push_back(time);
    if (times.size() == 1) heights.push_back(height);
  }
  if (times.size() * heights.size() != pairs.size() || pairs != grid())
    Fail("other heights at other times are not supported");
  Offsets required = times;
  fields.Always("<RequiredTimeOffsets>", required);
  NeedAllTimes(s, required);
}

void TransferHeightConvolution(Component& c, Fields& fields) {
  Settings& s = c.settings;
  Parameter& p = fields.reading() ? c.parameters.emplace_back() : c.parameters[0];
  TransferRules(fields, p.rules);
  fields.Always("<Model>");
  fields.Always("<ConvolutionModel>");
  fields.Always("<NumFiltersIn>", s.At<int>("num-filters-in"));
  fields.Always("<NumFiltersOut>", s.At<int>("num-filters-out"));
  fields.Always("<HeightIn>", s.At<int>("height-in"));
  fields.Always("<HeightOut>", s.At<int>("height-out"));
  fields.Always("<HeightSubsampleOut>", s.At<int>("height-subsample-out"));
  TransferOffsets(s, fields);
  fields.Always("</ConvolutionModel>");
  TransferWeights(fields, false, p);
  fields.Always("<MaxMemoryMb>", s.At<float>("max-memory-mb"));
  fields.Always("<UseNaturalGradient>", p.natural.used);
  fields.Always("<NumMinibatchesHistory>", s.At<float>("num-minibatches-history"));
  fields.Always("<AlphaInOut>", p.natural.alpha_in, p.natural.alpha_out);
  fields.Always("<RankInOut>", p.natural.rank_in, p.natural.rank_out);
}

Tensor ApplyHeightConvolution(Component& c, const Scope&, const Tensor& x) {
  const HeightConvolution shape = ConvolutionOf(c.settings);
  Parameter& p = c.parameters[0];
  if (p.values.rows() != shape.filters || p.weight_cols() != shape.weight_cols())
    Fail("its weights do not fit its filters and offsets");
  return ConvolveHeights(x, shape, p);
}

Tensor ApplyPermutation(Component& c, const Scope&, const Tensor& input) {
  const std::vector<int>& sources = c.settings.At<std::vector<int>>("column-map");
  std::vector<int> sorted = sources;
  std::ranges::sort(sorted);
  if (sorted.empty() || sorted[0] != 0 || sorted.back() != input.cols() - 1 ||
      std::ranges::adjacent_find(sorted) != sorted.end())
    Fail("its column-map is no permutation");
  const Tensor x = input.Stored();
  std::vector<Tensor> runs;
  for (int first = 0, end = 1; first < x.cols(); first = end++) {
    while (end < x.cols() && sources[end] == sources[end - 1] + 1) ++end;
    runs.push_back(x.Cols(sources[first], end - first));
  }
  return Append(runs);
}

}  // namespace

// The last two settings are only carried along.
ComponentType TimeHeightConvolutionComponent() {
  return {.settings = {Setting::Dim("num-filters-in"),
                       Setting::Dim("num-filters-out"),
                       Setting::Dim("height-in"),
                       Setting::Dim("height-out"),
                       Setting::Int("height-subsample-out", 1, 1),
                       {"time-offsets", Offsets()},
                       {"height-offsets", Offsets()},
                       Setting::Positive("max-memory-mb", 200),
                       Setting::Positive("num-minibatches-history", 4)},
          .apply = ApplyHeightConvolution,
          .input_dim =
              [](const Component& c) {
                const HeightConvolution shape = ConvolutionOf(c.settings);
                return shape.channels * shape.height_in;
              },
          .kaldi = {InitHeightConvolution, TransferHeightConvolution, DescribeWeights}};
}

ComponentType PermuteComponent() {
  const auto transfer = [](Component& c, Fields& fields) {
    fields.Always("<ColumnMap>", c.settings.At<std::vector<int>>("column-map"));
  };
  return {.settings = {{"column-map", std::vector<int>()}},
          .apply = ApplyPermutation,
          .input_dim =
              [](const Component& c) {
                return static_cast<int>(c.settings.At<std::vector<int>>("column-map").size());
              },
          .kaldi = {nullptr, transfer}};
}

}  // namespace jebena

// Convolution and pooling.
#include <cmath>

#include "layers/blocks.h"

namespace jebena {
namespace {

constexpr int kLargestWindow = 1 << 12;

// Calls use(name, field, least, most).
template <class SomeSliding, class Use>
void ForSlidingFields(SomeSliding& s, const Use& use) {
  use("channels", s.channels, 1, kLargestDim);
  use("height", s.height, Sliding::kOwnHeight, kLargestDim);
  use("kernel", s.time.size, 1, kLargestWindow);
  use("stride", s.time.stride, 1, kLargestWindow);
  use("dilation", s.time.dilation, 1, kLargestWindow);
  use("padding", s.time.padding, Window::kExact, kLargestWindow);
  use("height-kernel", s.vertical.size, 1, kLargestWindow);
  use("height-stride", s.vertical.stride, 1, kLargestWindow);
  use("height-dilation", s.vertical.dilation, 1, kLargestWindow);
  use("height-padding", s.vertical.padding, Window::kSame, kLargestWindow);
}

Settings SlidingSettings(const Sliding& sliding, std::initializer_list<Setting> others = {}) {
  Settings settings;
  ForSlidingFields(sliding, [&](const char* name, int value, int least, int most) {
    settings.all.push_back(Setting::Int(name, value, least, most));
  });
  settings.all.insert(settings.all.end(), others);
  return settings;
}

Sliding SlidingOf(const Settings& settings) {
  Sliding s;
  ForSlidingFields(s, [&](const char* name, int& value, int, int) { value = settings.Int(name); });
  if (s.output_height() < 1) Fail("its height-kernel does not fit a height of {}", s.height);
  const int64_t channels = std::max(s.channels, settings.Has("filters") ? settings.Int("filters") : 0);
  if (std::max({int64_t{s.taps()} * s.channels, int64_t{s.input_height()} * s.channels,
                s.output_height() * channels}) > kLargestDim)
    Fail("a frame or a window of it has more than {} values", kLargestDim);
  return s;
}

int SlidingInputDim(const Component& c) {
  const Sliding sliding = SlidingOf(c.settings);
  return sliding.input_height() * sliding.channels;
}

}  // namespace

std::string SlidingOptions(const Sliding& sliding) {
  const Settings settings = SlidingSettings(sliding);
  settings.Check();
  SlidingOf(settings);
  std::vector<std::string> words;
  for (const Setting& setting : settings.all)
    words.push_back(fmt::format("{}={}", setting.name, setting.Text()));
  return Join(words, " ");
}

Tensor ConvolutionLayer(const Scope& scope, const Tensor& x, const Convolution& c, float range) {
  const Sliding& s = c.sliding;
  if (s.channels % c.groups != 0 || c.filters % c.groups != 0)
    Fail("{} channels and {} filters cannot both be cut into {} groups", s.channels, c.filters, c.groups);
  const int cols = c.weight_cols();
  if (range < 0) range = std::sqrt(3 / static_cast<float>(cols));
  if (c.groups > 1 && c.groups == s.channels && c.groups == c.filters && !c.weight_norm) {
    return ConvolveDepthwise(x, s, scope.Get(s.taps() + 1, s.channels, [&](MatrixView w, Random& random) {
      FillUniform(w.Rows(0, s.taps()), range, random);
    }));
  }
  return Convolve(x, c, scope.GetProduct(c.filters, c.parameter_cols(), [&](MatrixView w, Random& random) {
    FillUniform(w.Cols(0, cols), range, random);
    for (int r = 0; c.weight_norm && r < c.filters; ++r) {
      double squares = 0;
      for (const double weight : w.Row(r).first(cols)) squares += weight * weight;
      if (squares == 0) Fail("weight norm needs weights that are not zero");
      w.Row(r).back() = static_cast<float>(std::sqrt(squares));
    }
  }));
}

ComponentType SequenceConvolutionComponent() {
  const auto apply = [](Component& c, const Scope& scope, const Tensor& x) {
    const Settings& s = c.settings;
    return ConvolutionLayer(scope, x,
                            {SlidingOf(s), s.Int("filters"), s.Flag("weight-norm"), s.Int("groups")},
                            s.Float("param-range"));
  };
  return {SlidingSettings({}, {Setting::Dim("filters"),
                               {"weight-norm", false},
                               Setting::Int("groups", 1, 1).Used(Setting::kSinceVersion2),
                               Setting{"param-range", -1.0F}.Used(Setting::kForInit)}),
          apply, SlidingInputDim};
}

ComponentType SequencePoolingComponent() {
  return {SlidingSettings({}, {{"average", false}}),
          [](Component& c, const Scope&, const Tensor& x) {
            return Pool(x, SlidingOf(c.settings), c.settings.Flag("average"));
          },
          SlidingInputDim};
}

ComponentType HeightSumComponent() {
  return {{Setting::Dim("dim")}, [](Component&, const Scope&, const Tensor& x) { return SumOverHeight(x); }};
}

}  // namespace jebena

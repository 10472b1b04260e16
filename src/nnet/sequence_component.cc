// Shapes, checks and first values of the components in sequence_component.h.
#include "nnet/sequence_component_rules.h"

#include <cmath>

#include "nnet/config_line.h"

namespace jebena {
namespace {

constexpr int kLargestDim = 1 << 20, kLargestWindow = 1 << 12;

void CheckRange(const char* what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most)
    Fail("its {} is {}, which is not from {} to {}", what, value, least, most);
}

void CheckShare(const char* what, float share, bool may_be_whole) {
  if (!(share >= 0 && (may_be_whole ? share <= 1 : share < 1)))
    Fail("its {} of {} is out of range", what, share);
}

void CheckWindow(const Window& window) {
  CheckRange("kernel", window.size, 1, kLargestWindow);
  CheckRange("stride", window.stride, 1, kLargestWindow);
  CheckRange("dilation", window.dilation, 1, kLargestWindow);
  CheckRange("padding", window.padding, Window::kSame, kLargestWindow);
}

void CheckSliding(const Sliding& sliding, int output_channels) {
  CheckWindow(sliding.time);
  CheckWindow(sliding.vertical);
  CheckRange("number of channels", sliding.channels, 1, kLargestDim);
  CheckRange("height", sliding.height, Sliding::kOwnHeight, kLargestDim / sliding.channels);
  CheckRange("number of output channels", output_channels, 1, kLargestDim);
  CheckRange("output height", sliding.output_height(), 1, kLargestDim / output_channels);
  CheckRange("number of inputs to a window", int64_t{sliding.taps()} * sliding.channels, 1, kLargestDim);
}

void FillUniform(MatrixView values, float range, Random& random) {
  for (int r = 0; r < values.rows(); ++r) {
    for (float& value : values.Row(r)) value = static_cast<float>(range * (2 * random.Uniform() - 1));
  }
}

}  // namespace

int Window::Padding(int inputs) const {
  if (padding != kSame) return padding;
  const int last_stride = inputs % stride == 0 ? stride : inputs % stride;
  return std::max(((size - 1) * dilation - last_stride + 2) / 2, 0);
}

int Window::Outputs(int inputs) const {
  const int room = inputs + 2 * Padding(inputs) - (size - 1) * dilation - 1;
  return inputs == 0 || room < 0 ? 0 : room / stride + 1;
}

ElementFunction Pointwise::Function() const {
  if (function == "relu") return {ElementFunction::kClip};
  if (function == "clipped-relu") return {ElementFunction::kClip, 0, limit};
  if (function == "hard-tanh") return {ElementFunction::kClip, -1, 1};
  if (function == "tanh") return {ElementFunction::kTanh};
  if (function == "sigmoid") return {ElementFunction::kSigmoid};
  Fail("the function {} is none of relu, clipped-relu, hard-tanh, tanh and sigmoid", Excerpt(function));
}

void CheckSettings(const Convolution& c) { CheckSliding(c.sliding, c.filters); }

void CheckSettings(const Pooling& c) {
  CheckSliding(c.sliding, c.sliding.channels);
  for (const Window& window : {c.sliding.time, c.sliding.vertical}) {
    if (window.dilation != 1 || window.padding >= window.size)
      Fail("pooling takes no dilation, and less padding than its kernel");
  }
}

void CheckSettings(const Lstm& c) {
  CheckRange("input dimension", c.input_dim, 1, kLargestDim);
  CheckRange("dimension", c.dim, 1, kLargestDim);
}

void CheckSettings(const Mdlstm& c) {
  CheckRange("input dimension", c.input_dim, 1, kLargestWindow);
  CheckRange("dimension", c.dim, 1, kLargestWindow);
}

void CheckSettings(const HeightSum&) {}

void CheckSettings(const Pointwise& c) {
  if (!(c.Function().lower < c.Function().upper)) Fail("its limit must be positive");
}

void CheckSettings(const Glu& c) {
  CheckRange("dimension", c.dim, 1, kLargestDim);
  if (c.blocks < 1 || c.dim % c.blocks != 0) Fail("its dimension is no multiple of its blocks");
}

void CheckSettings(const LayerNorm& c) {
  if (!(c.epsilon > 0)) Fail("its epsilon must be positive");
}

void CheckSettings(const Gain& c) {
  CheckRange("dimension", c.dim, 1, kLargestDim);
  if (c.period < 1 || c.dim % c.period != 0) Fail("its dimension is no multiple of its period");
}

void CheckSettings(const ElementDropout& c) { CheckShare("dropout proportion", c.proportion, false); }

void CheckSettings(const BandMask& c) {
  CheckRange("frequency width", c.frequency_width, 0, c.dim);
  CheckRange("time width", c.time_width, 0, kLargestDim);
  for (const int masks : {c.frequency_masks, c.time_masks})
    CheckRange("number of masks", masks, 0, kLargestWindow);
  CheckShare("time share", c.time_share, true);
}

void InitParameters(ConfigLine& line, Convolution& c, Random random) {
  const int cols = c.weight_cols();
  FillUniform(c.parameters.Cols(0, cols),
              line.Take<float>("param-range").value_or(std::sqrt(3 / static_cast<float>(cols))), random);
  for (int r = 0; c.weight_norm && r < c.filters; ++r) {
    double squares = 0;
    for (const double weight : c.parameters.Row(r).first(cols)) squares += weight * weight;
    if (squares == 0) Fail("weight norm needs weights that are not zero");
    c.parameters.Row(r).back() = static_cast<float>(std::sqrt(squares));
  }
}

// Glorot's range, for each gate's map from the input and the state together.
void InitParameters(ConfigLine& line, Lstm& c, Random random) {
  const float range = std::sqrt(6 / static_cast<float>(c.input_dim + 2 * c.dim));
  FillUniform(c.parameters, line.Take<float>("param-range").value_or(range), random);
  const float forget_bias = line.Take<float>("forget-bias").value_or(1);
  for (int r = 0; r < c.parameters.rows(); ++r)
    c.parameters(r, c.input_dim) = r / c.dim == 1 ? forget_bias : 0;
}

// Glorot's range, for each of W, U and V by itself.
void InitParameters(ConfigLine& line, Mdlstm& c, Random random) {
  const auto range = [&](int inputs) {
    return std::sqrt(6 / static_cast<float>(inputs + MdlstmPass::kGates * c.dim));
  };
  FillUniform(c.parameters.Cols(0, c.input_dim), range(c.input_dim), random);
  FillUniform(c.parameters.Cols(c.input_dim + 1, 2 * c.dim), range(c.dim), random);
  const float forget_bias = line.Take<float>("forget-bias").value_or(1);
  for (int r = 0; r < c.parameters.rows(); ++r)
    c.parameters(r, c.input_dim) = r / c.dim % MdlstmPass::kGates == 1 ? forget_bias : 0;
}

void InitParameters(ConfigLine&, Gain& c, Random) { std::ranges::fill(c.parameters.Row(0), 1); }

}  // namespace jebena

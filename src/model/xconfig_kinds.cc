// Kaldi's kinds of layer.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/text.h"
#include "layers/settings.h"
#include "model/xconfig_layer.h"

namespace jebena::xconfig {
namespace {

constexpr const char* kAffine = "NaturalGradientAffineComponent";

void ExpandInput(Layer& layer) {
  layer.cursor = {layer.name(), layer.Dim("dim")};
  layer.Line(fmt::format("input-node name={} dim={}", layer.name(), layer.cursor.dim));
}

void ExpandOutput(Layer& layer) {
  const std::string& objective = layer.Text("objective-type");
  if (objective != "linear" && objective != "quadratic") Fail("objective-type must be linear or quadratic");
  std::string input = layer.cursor.text;
  if (const int delay = layer.Int("output-delay")) input = fmt::format("Offset({}, {})", input, delay);
  layer.Line(fmt::format("output-node name={} input={} objective={}", layer.name(), input, objective));
}

void ExpandOutputLayer(Layer& layer) {
  if (layer.Has("bottleneck-dim")) {
    const double scale = layer.Number("orthonormal-constraint");
    layer.Map(".linear", "LinearComponent", layer.Dim("bottleneck-dim"),
              fmt::format("orthonormal-constraint={} param-stddev={} max-change=0.75 {}", scale,
                          std::abs(scale) / std::sqrt(layer.cursor.dim),
                          layer.Pass({"learning-rate-factor", "l2-regularize"})));
  }
  layer.Map(
      ".affine", kAffine, layer.Dim("dim"),
      layer.Text("ng-affine-options") + " " +
          layer.Pass({"learning-rate-factor", "l2-regularize", "max-change", "param-stddev", "bias-stddev"}));
  if (layer.Flag("include-log-softmax")) layer.Elementwise(".log-softmax", "LogSoftmaxComponent");
  ExpandOutput(layer);
}

void AddRelu(Layer& layer) {
  layer.Elementwise(".relu", "RectifiedLinearComponent", layer.Pass({"self-repair-scale"}));
}

void AddDropout(Layer& layer, bool per_dim, bool continuous) {
  if (const double proportion = layer.Number("dropout-proportion"); proportion < 0 || proportion > 1) {
    Fail("dropout-proportion must be from 0 to 1");
  }
  layer.Elementwise(".dropout", per_dim || continuous ? "GeneralDropoutComponent" : "DropoutComponent",
                    layer.Pass({"dropout-proportion"}) + (continuous ? " continuous=true" : ""));
}

int Product(int64_t a, int64_t b) {
  if (a * b > kLargestDim) Fail("a dimension of {} is too large", a * b);
  return static_cast<int>(a * b);
}

// The columns of one head, in and out.
std::pair<int64_t, int64_t> HeadDims(const Layer& layer) {
  const int64_t span = int64_t{layer.Int("num-left-inputs")} + 1 + layer.Int("num-right-inputs");
  if (layer.Int("num-left-inputs") < 0 || layer.Int("num-right-inputs") < 0)
    Fail("the numbers of inputs must not be negative");
  const int64_t key = layer.Dim("key-dim"), value = layer.Dim("value-dim");
  return {2 * key + value + span, value + (layer.Flag("output-context") ? span : 0)};
}

void AddNearbyAttention(Layer& layer) {
  const std::string options = fmt::format(
      "{} output-context={}",
      layer.Pass({"num-heads", "key-dim", "value-dim", "num-left-inputs", "num-right-inputs", "time-stride",
                  "num-left-inputs-required", "num-right-inputs-required", "key-scale"}),
      layer.Flag("output-context"));
  layer.Component(".attention", "RestrictedAttentionComponent",
                  Product(layer.Dim("num-heads"), HeadDims(layer).second), options, options);
}

// An affine transform, then the steps that the kind's name lists.
void ExpandBasicLayer(Layer& layer) {
  const bool attends = layer.kind().find("attention") != std::string::npos;
  layer.Map(".affine", kAffine,
            attends ? Product(layer.Dim("num-heads"), HeadDims(layer).first) : layer.Dim("dim"),
            layer.Text("ng-affine-options") + " " +
                layer.Pass({"max-change", "learning-rate-factor", "bias-stddev", "l2-regularize"}));
  for (const std::string& step : Split(layer.kind(), "-")) {
    if (step == "relu") {
      AddRelu(layer);
    } else if (step == "attention") {
      AddNearbyAttention(layer);
    } else if (step == "batchnorm") {
      layer.Elementwise(".batchnorm", "BatchNormComponent", layer.Pass({"target-rms"}));
    } else if (step == "renorm") {
      layer.Elementwise(".renorm", "NormalizeComponent",
                        layer.Pass({"target-rms"}) + " add-log-stddev=false");
    } else if (step == "dropout") {
      AddDropout(layer, layer.Flag("dropout-per-dim"), layer.Flag("dropout-per-dim-continuous"));
    }
  }
}

// A convolution, then those steps. The heights of a filter share their statistics.
void ExpandConvolutionLayer(Layer& layer) {
  const int height = layer.Dim("height-in"), filters = layer.Dim("num-filters-out");
  if (layer.cursor.dim % height != 0)
    Fail("the input's dimension, {}, is no multiple of height-in", layer.cursor.dim);
  std::string options = fmt::format(
      "num-filters-in={} {}", layer.cursor.dim / height,
      layer.Pass({"num-filters-out", "height-in", "height-out", "height-subsample-out", "param-stddev",
                  "bias-stddev", "max-change", "learning-rate-factor", "l2-regularize", "rank-in", "rank-out",
                  "alpha-in", "alpha-out", "num-minibatches-history"}));
  for (const char* list :
       {"height-offsets", "time-offsets", "required-time-offsets", "use-natural-gradient"}) {
    if (layer.Has(list)) options += fmt::format(" {}={}", list, layer.Text(list));
  }
  layer.Component(".conv", "TimeHeightConvolutionComponent", Product(layer.Dim("height-out"), filters),
                  options, options);
  const std::string blocks = fmt::format("block-dim={} ", filters);
  for (const std::string& step : Split(layer.kind(), "-")) {
    if (step == "relu") {
      layer.Elementwise(".relu", "RectifiedLinearComponent",
                        blocks + layer.Pass({"self-repair-scale", "self-repair-lower-threshold"}));
    } else if (step == "batchnorm") {
      layer.Elementwise(".batchnorm", "BatchNormComponent", blocks + layer.Pass({"target-rms"}));
    } else if (step == "renorm") {
      layer.Elementwise(".renorm", "NormalizeComponent", layer.Pass({"target-rms"}));
    } else if (step == "dropout") {
      AddDropout(layer, /*per_dim=*/false, /*continuous=*/false);
    }
  }
}

// The input is two or three maps of one height, side by side. The output has all their filters at each
// height.
void ExpandCombineMaps(Layer& layer) {
  const int height = layer.Dim("height");
  const int filters[] = {layer.Dim("num-filters1"), layer.Dim("num-filters2"), layer.Int("num-filters3")};
  if (filters[2] < 0 || Product(height, int64_t{filters[0]} + filters[1] + filters[2]) != layer.cursor.dim)
    Fail("the input's dimension, {}, is not the height times all filters", layer.cursor.dim);
  std::vector<int> sources;
  for (int h = 0; h < height; ++h) {
    for (int first = 0; const int count : filters) {
      for (int i = 0; i < count; ++i) sources.push_back(first + h * count + i);
      first += height * count;
    }
  }
  const std::string options = fmt::format("column-map={}", fmt::join(sources, ","));
  layer.Component("", "PermuteComponent", layer.cursor.dim, options, options);
}

// The time offsets of the two factors.
std::pair<std::string, std::string> TdnnfOffsets(const Layer& layer) {
  const int stride = layer.Int("time-stride");
  if (stride < 0) Fail("time-stride must not be negative");
  const std::string back = stride == 0 ? "0" : fmt::format("-{},0", stride);
  const std::string ahead = stride == 0 ? "0" : fmt::format("0,{}", stride);
  const std::string& context = layer.Text("context");
  if (context == "default") return {back, ahead};
  if (context == "left-only") return {back, "0"};
  if (context == "shift-left") return {back, back};
  if (context == "none") return {"0", "0"};
  Fail("context must be default, left-only, shift-left or none");
}

void ExpandTdnnf(Layer& layer) {
  const Signal input = layer.cursor;
  const auto [first, second] = TdnnfOffsets(layer);
  const std::string training = layer.Pass({"l2-regularize", "max-change"});
  layer.Map(".linear", "TdnnComponent", layer.Dim("bottleneck-dim"),
            fmt::format("{} use-bias=false time-offsets={} orthonormal-constraint=-1.0", training, first));
  layer.Map(".affine", "TdnnComponent", layer.Dim("dim"),
            fmt::format("{} time-offsets={}", training, second));
  AddRelu(layer);
  layer.Elementwise(".batchnorm", "BatchNormComponent");
  if (layer.Number("dropout-proportion") != -1) AddDropout(layer, /*per_dim=*/true, /*continuous=*/true);
  if (layer.Number("bypass-scale") == 0) return;
  if (input.dim != layer.cursor.dim) {
    Fail("the bypass needs dim to be that of the input, {}; or set bypass-scale=0", input.dim);
  }
  layer.cursor.text =
      fmt::format("Sum(Scale({}, {}), {})", layer.Text("bypass-scale"), input.text, layer.cursor.text);
  layer.Elementwise(".noop", "NoOpComponent");
}

void ExpandPrefinal(Layer& layer) {
  const std::string training = layer.Pass({"l2-regularize", "max-change"});
  layer.Map(".affine", kAffine, layer.Dim("big-dim"), training);
  AddRelu(layer);
  layer.Elementwise(".batchnorm1", "BatchNormComponent");
  layer.Map(".linear", "LinearComponent", layer.Dim("small-dim"), training + " orthonormal-constraint=-1");
  layer.Elementwise(".batchnorm2", "BatchNormComponent");
}

void ExpandLinear(Layer& layer) {
  layer.Map("", "LinearComponent", layer.Dim("dim"),
            layer.Pass({"orthonormal-constraint", "max-change", "l2-regularize", "param-stddev",
                        "learning-rate-factor"}));
}

void ExpandAffine(Layer& layer) {
  layer.Map("", kAffine, layer.Dim("dim"),
            layer.Text("ng-affine-options") + " " +
                layer.Pass({"param-stddev", "bias-stddev", "bias-mean", "max-change", "l2-regularize",
                            "learning-rate-factor"}));
}

std::string MatrixOption(const Layer& layer) {
  const std::string& path = layer.Text("affine-transform-file");
  return path.find_first_of(" \t=") == std::string::npos ? "matrix=" + path : "matrix=\"" + path + "\"";
}

void ExpandFixedAffine(Layer& layer) {
  ExpandedXconfig& result = layer.result();
  if (result.init_config.empty()) {
    result.init_config =
        fmt::format("{}output-node name=output input={}\n", result.ref_config, layer.cursor.text);
  }
  const int dim = layer.Has("dim") ? layer.Dim("dim") : layer.cursor.dim;
  layer.Component("", "FixedAffineComponent", dim, MatrixOption(layer),
                  fmt::format("input-dim={} output-dim={}", layer.cursor.dim, dim));
}

// Takes MFCCs back to log mel energies: undoes the lifter, then the orthonormal DCT.
void ExpandIdct(Layer& layer) {
  using std::numbers::pi;
  constexpr int kMostCepstra = 1024;
  const int dim = layer.cursor.dim;
  if (layer.Has("dim") && layer.Dim("dim") != dim) Fail("dim must be that of the input, {}", dim);
  if (dim > kMostCepstra) Fail("an input of dimension {} cannot be cepstra", dim);
  const double lifter = layer.Number("cepstral-lifter");
  std::string text = " [";
  for (int bin = 0; bin < dim; ++bin) {
    text += "\n ";
    for (int k = 0; k < dim; ++k) {
      const double basis = std::sqrt((k == 0 ? 1.0 : 2.0) / dim) * std::cos(pi / dim * (bin + 0.5) * k);
      text +=
          fmt::format(" {:.9g}", lifter == 0 ? basis : basis / (1 + lifter / 2 * std::sin(pi * k / lifter)));
    }
    text += " 0";
  }
  layer.result().matrices[layer.Text("affine-transform-file")] = text + " ]\n";
  layer.Component("", "FixedAffineComponent", dim, MatrixOption(layer), MatrixOption(layer));
}

void ExpandBatchNorm(Layer& layer) {
  layer.Elementwise("", "BatchNormComponent", layer.Pass({"target-rms"}));
}

void ExpandSpecAugment(Layer& layer) {
  if (layer.Number("freq-max-proportion") > 0) {
    layer.Elementwise(".freq-mask", "GeneralDropoutComponent",
                      "specaugment-max-proportion=" + layer.Text("freq-max-proportion"));
  }
  if (layer.Number("time-zeroed-proportion") > 0) {
    layer.Elementwise(".time-mask", "SpecAugmentTimeMaskComponent",
                      fmt::format("zeroed-proportion={} time-mask-max-frames={}",
                                  layer.Text("time-zeroed-proportion"), layer.Int("time-mask-max-frames")));
  }
}

// The input with its first and second differences, normalised. Kaldi scales each node of a descriptor by one
// factor only, so a term with a factor of its own reads a copy.
void ExpandDelta(Layer& layer) {
  const std::string& name = layer.name();
  if (layer.cursor.text.find('(') != std::string::npos) layer.Elementwise(".input", "NoOpComponent");
  const auto [input, dim] = layer.cursor;
  for (const int copy : {1, 2})
    layer.Line(fmt::format("dim-range-node name={}.copy{} input-node={} dim={} dim-offset=0", name, copy,
                           input, dim));
  layer.cursor = {fmt::format("Append({0}, Sum(Offset(Scale(-1, {1}.copy1), -1), Offset({0}, 1)), "
                              "Sum(Offset({0}, -2), Sum(Offset({0}, 2), Scale(-2, {1}.copy2))))",
                              input, name),
                  3 * dim};
  layer.Elementwise(".differences", "NoOpComponent");
  layer.Elementwise("", "BatchNormComponent");
}

void ExpandNoOp(Layer& layer) { layer.Elementwise("", "NoOpComponent"); }

constexpr const char* kBasicOptions =
    "dim max-change=0.75 self-repair-scale=1e-05 target-rms=1.0 learning-rate-factor= bias-stddev= "
    "l2-regularize= ng-affine-options= dropout-proportion=0.5 dropout-per-dim=false "
    "dropout-per-dim-continuous=false";

constexpr const char* kAttentionOptions =
    "key-dim value-dim num-left-inputs num-right-inputs num-heads=1 time-stride=1 output-context=true "
    "key-scale= "
    "num-left-inputs-required= num-right-inputs-required= max-change=0.75 self-repair-scale=1e-05 "
    "target-rms=1.0 "
    "learning-rate-factor= bias-stddev= l2-regularize= ng-affine-options=";
constexpr const char* kConvolutionOptions =
    "height-in height-out num-filters-out height-offsets time-offsets required-time-offsets= "
    "height-subsample-out=1 "
    "target-rms=1.0 self-repair-scale=2e-05 self-repair-lower-threshold=0.05 param-stddev= bias-stddev= "
    "max-change=0.75 learning-rate-factor= l2-regularize= use-natural-gradient= rank-in= rank-out= alpha-in= "
    "alpha-out= num-minibatches-history= dropout-proportion=0.5";

const LayerKind kLayerKinds[] = {
    {"input", "dim", ExpandInput},
    {"output", "objective-type=linear output-delay=0", ExpandOutput},
    {"output-layer",
     "dim include-log-softmax=true objective-type=linear output-delay=0 max-change=1.5 param-stddev=0.0 "
     "bias-stddev=0.0 learning-rate-factor= l2-regularize= ng-affine-options= bottleneck-dim= "
     "orthonormal-constraint=1.0",
     ExpandOutputLayer},
    {"relu-layer", kBasicOptions, ExpandBasicLayer},
    {"relu-renorm-layer", kBasicOptions, ExpandBasicLayer},
    {"relu-batchnorm-layer", kBasicOptions, ExpandBasicLayer},
    {"relu-dropout-layer", kBasicOptions, ExpandBasicLayer},
    {"relu-batchnorm-dropout-layer", kBasicOptions, ExpandBasicLayer},
    {"attention-renorm-layer", kAttentionOptions, ExpandBasicLayer},
    {"attention-relu-renorm-layer", kAttentionOptions, ExpandBasicLayer},
    {"attention-relu-batchnorm-layer", kAttentionOptions, ExpandBasicLayer},
    {"conv-relu-layer", kConvolutionOptions, ExpandConvolutionLayer},
    {"conv-relu-renorm-layer", kConvolutionOptions, ExpandConvolutionLayer},
    {"conv-relu-batchnorm-layer", kConvolutionOptions, ExpandConvolutionLayer},
    {"conv-relu-batchnorm-dropout-layer", kConvolutionOptions, ExpandConvolutionLayer},
    {"combine-feature-maps-layer", "height num-filters1 num-filters2 num-filters3=0", ExpandCombineMaps},
    {"tdnnf-layer",
     "dim bottleneck-dim time-stride=1 context=default bypass-scale=0.66 dropout-proportion=-1 "
     "l2-regularize=0.0 max-change=0.75 self-repair-scale=1e-05",
     ExpandTdnnf},
    {"prefinal-layer", "big-dim small-dim l2-regularize=0.0 max-change=0.75 self-repair-scale=1e-05",
     ExpandPrefinal},
    {"linear-component",
     "dim max-change=0.75 orthonormal-constraint= l2-regularize= param-stddev= learning-rate-factor=",
     ExpandLinear},
    {"affine-layer",
     "dim max-change=0.75 param-stddev= bias-stddev=1.0 bias-mean=0.0 l2-regularize=0.0 "
     "learning-rate-factor= ng-affine-options=",
     ExpandAffine},
    {"fixed-affine-layer", "affine-transform-file dim=", ExpandFixedAffine},
    {"idct-layer", "affine-transform-file dim= cepstral-lifter=22 include-in-init=", ExpandIdct},
    {"batchnorm-component", "target-rms=1.0 include-in-init=", ExpandBatchNorm},
    {"no-op-component", "", ExpandNoOp},
    {"spec-augment-layer",
     "freq-max-proportion=0.5 time-zeroed-proportion=0.2 time-mask-max-frames=20 include-in-init=",
     ExpandSpecAugment},
    {"delta-layer", "", ExpandDelta},
};

}  // namespace

std::span<const LayerKind> KaldiLayerKinds() { return kLayerKinds; }

}  // namespace jebena::xconfig

// Kaldi's kinds of layer.
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/text.h"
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

// An affine transform, then the steps that the kind's name lists.
void ExpandBasicLayer(Layer& layer) {
  layer.Map(".affine", kAffine, layer.Dim("dim"),
            layer.Text("ng-affine-options") + " " +
                layer.Pass({"max-change", "learning-rate-factor", "bias-stddev", "l2-regularize"}));
  for (const std::string& step : Split(layer.kind(), "-")) {
    if (step == "relu") {
      AddRelu(layer);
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

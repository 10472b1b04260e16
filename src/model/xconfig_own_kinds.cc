// The kinds of layer that Kaldi lacks: those of several components, and one for each type of component that
// asks.
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "layers/blocks.h"
#include "model/xconfig_layer.h"

namespace jebena::xconfig {
namespace {

constexpr const char* kRuleOptions = " learning-rate-factor= max-change= l2-regularize=";

std::string RuleOptions(const Layer& layer) {
  return " " + layer.Pass({"learning-rate-factor", "max-change", "l2-regularize"});
}

// The settings are checked here, so that an error names the layer's line.
void AddComponent(Layer& layer, const std::string& suffix, const char* type, int dim,
                  const std::string& options) {
  ConfigLine line("component " + options);
  Component(type).settings.Take(line);
  layer.Component(suffix, type, dim, options, options);
}

int PaddingOf(const Layer& layer, const std::string& option) {
  const std::string& text = layer.Text(option);
  if (text == "exact") return Window::kExact;
  return text == "same" ? Window::kSame : text == "causal" ? Window::kCausal : layer.Int(option);
}

Window WindowOf(const Layer& layer, const std::string& axis, bool pooling) {
  const int size = layer.Int(axis + "kernel");
  return {.size = size,
          .stride = layer.Has(axis + "stride") ? layer.Int(axis + "stride") : size,
          .dilation = pooling ? 1 : layer.Int(axis + "dilation"),
          .padding = PaddingOf(layer, axis + "padding")};
}

Sliding SlidingFor(const Layer& layer, bool pooling) {
  const int height = layer.Dim("height");
  if (layer.cursor.dim % height != 0)
    Fail("the input's dimension, {}, is no multiple of height={}", layer.cursor.dim, height);
  return {layer.cursor.dim / height, height, WindowOf(layer, "", pooling),
          WindowOf(layer, "height-", pooling)};
}

// Uniform weights: He's keep the variance through a ReLU, and Glorot's balance it between both passes.
std::string RangeOption(const Layer& layer, double fan_in, double fan_out) {
  const std::string& init = layer.Text("init");
  if (init != "he" && init != "glorot") Fail("init must be he or glorot");
  return fmt::format("param-range={:.7g}", std::sqrt(6 / (init == "he" ? fan_in : fan_in + fan_out)));
}

// Of an activation that is a type of component; null for a formula.
const ComponentType* ActivationType(const Layer& layer) {
  std::vector<std::string> names = PointwiseFunctions();
  names.emplace_back("none");
  const std::string& name = layer.Text("activation");
  for (const ComponentType& type : ComponentTypes()) {
    if (type.activation != nullptr && names.emplace_back(type.activation) == name) return &type;
  }
  if (std::ranges::count(names, name) == 0)
    Fail("the activation {} is none of {}", Excerpt(name), Join(names, ", "));
  return nullptr;
}

// Units before the activation.
int Units(const Layer& layer) {
  if (ActivationType(layer) == nullptr) return layer.Dim("dim");
  Component activation(ActivationType(layer)->name);
  activation.settings.At<int>("dim") = layer.Dim("dim");
  return activation.InputDim();
}

void AddNormAndDropout(Layer& layer) {
  const auto add_gain = [&] {
    layer.Elementwise(".gain", "GainComponent",
                      fmt::format("period={} {}", layer.cursor.dim, layer.Pass({"learning-rate-factor"})));
  };
  if (layer.Flag("layer-norm") && layer.Flag("batch-norm")) Fail("choose one of layer-norm and batch-norm");
  if (layer.Flag("batch-norm")) layer.Elementwise(".batchnorm", "BatchNormComponent");
  if (layer.Flag("layer-norm")) layer.Elementwise(".layer-norm", "LayerNormComponent");
  if (layer.Flag("layer-norm") || layer.Flag("batch-norm")) add_gain();
  if (layer.Number("dropout-proportion") != 0)
    layer.Elementwise(".dropout", "ElementDropoutComponent", layer.Pass({"dropout-proportion"}));
}

void AddActivation(Layer& layer, int height) {
  const std::string& name = layer.Text("activation");
  if (const ComponentType* type = ActivationType(layer)) {
    const int dim = layer.Dim("dim") * height;
    AddComponent(
        layer, "." + name, type->name, dim,
        fmt::format("dim={}{}", dim, type->settings.Has("blocks") ? fmt::format(" blocks={}", height) : ""));
  } else if (name != "none") {
    layer.Elementwise("." + name, "PointwiseComponent",
                      fmt::format("function={} limit={}", name, layer.Number("clip")));
  }
  AddNormAndDropout(layer);
}

void AddPooling(Layer& layer, const std::string& suffix, const Sliding& sliding, bool average = false) {
  const std::string options = fmt::format("{} average={}", SlidingOptions(sliding), average);
  AddComponent(layer, suffix, "SequencePoolingComponent", sliding.output_height() * sliding.channels,
               options);
}

void AddFilters(Layer& layer, const Sliding& sliding, int groups) {
  const Convolution c{sliding, Units(layer), layer.Flag("weight-norm"), groups};
  const std::string options = fmt::format("{} filters={} weight-norm={} groups={} ", SlidingOptions(sliding),
                                          c.filters, c.weight_norm, groups);
  if (int64_t{sliding.output_height()} * c.filters > kLargestDim)
    Fail("its output has more than {} values", kLargestDim);
  AddComponent(layer, ".conv", "SequenceConvolutionComponent", sliding.output_height() * c.filters,
               options + RangeOption(layer, std::max(c.weight_cols(), 1), 1.0 * c.filters / groups) +
                   RuleOptions(layer));
}

void AddConvolution(Layer& layer, const Sliding& sliding, int groups = 1) {
  AddFilters(layer, sliding, groups);
  AddActivation(layer, sliding.output_height());
}

void ExpandConvolution(Layer& layer) { AddConvolution(layer, SlidingFor(layer, false), layer.Dim("groups")); }

void ExpandDense(Layer& layer) {
  if (layer.Flag("weight-norm")) return AddConvolution(layer, {layer.cursor.dim, 1, {}, {}});
  layer.Map(".affine", "AffineComponent", Units(layer),
            RangeOption(layer, layer.cursor.dim, Units(layer)) + " bias-stddev=0" + RuleOptions(layer));
  AddActivation(layer, 1);
}

void ExpandPooling(Layer& layer) { AddPooling(layer, "", SlidingFor(layer, true), layer.Flag("average")); }

// Pooling comes before the activation, which then has fewer pixels to do.
void ExpandImageConvolution(Layer& layer) {
  AddFilters(
      layer,
      {layer.cursor.dim, Sliding::kOwnHeight, WindowOf(layer, "", false), WindowOf(layer, "height-", false)},
      layer.Dim("groups"));
  const int across = layer.Dim("pool"), down = layer.Dim("height-pool");
  if (across > 1 || down > 1)
    AddPooling(layer, ".pool", {layer.cursor.dim, Sliding::kOwnHeight, {across, across}, {down, down}});
  AddActivation(layer, 1);
}

void ExpandImagePooling(Layer& layer) {
  AddPooling(
      layer, "",
      {layer.cursor.dim, Sliding::kOwnHeight, WindowOf(layer, "", true), WindowOf(layer, "height-", true)},
      layer.Flag("average"));
}

void AddChannelDropout(Layer& layer) {
  if (layer.Number("channel-dropout") == 0) return;
  layer.Elementwise(".channel-dropout", "GeneralDropoutComponent",
                    "dropout-proportion=" + layer.Text("channel-dropout"));
}

void ExpandMdlstm(Layer& layer) {
  AddChannelDropout(layer);
  const int dim = layer.Dim("dim");
  AddComponent(layer, ".mdlstm", "MdlstmComponent", dim,
               fmt::format("input-dim={} dim={} {}", layer.cursor.dim, dim, layer.Pass({"forget-bias"})) +
                   RuleOptions(layer));
  AddNormAndDropout(layer);
}

void ExpandHeightSum(Layer& layer) {
  AddChannelDropout(layer);
  layer.Elementwise(".sum", "HeightSumComponent");
  AddNormAndDropout(layer);
}

void ExpandLstm(Layer& layer) {
  const Signal input = layer.cursor;
  const int dim = layer.Dim("dim");
  const auto add = [&](const char* suffix, bool backward) {
    layer.cursor = input;
    AddComponent(layer, suffix, "SequenceLstmComponent", dim,
                 fmt::format("input-dim={} dim={} backward={} {}", input.dim, dim, backward,
                             layer.Pass({"forget-bias"})) +
                     RuleOptions(layer));
  };
  add(".forward", false);
  if (layer.Flag("bidirectional")) {
    add(".backward", true);
    layer.cursor = {fmt::format("Append({0}.forward, {0}.backward)", layer.name()), 2 * dim};
    layer.Elementwise(".both", "NoOpComponent");
  }
  AddNormAndDropout(layer);
}

// The input gives its input-dim, or else its dim.
std::string_view DimFromInput(const ComponentType& type) {
  return type.settings.Has("input-dim") ? "input-dim" : "dim";
}

void ExpandOneComponent(Layer& layer) {
  const ComponentType& type = *std::ranges::find_if(
      ComponentTypes(), [&](const ComponentType& t) { return t.layer_kind && t.layer_kind == layer.kind(); });
  std::string options = fmt::format("{}={}", DimFromInput(type), layer.cursor.dim);
  for (const Setting& setting : type.settings.all) {
    if (setting.name != DimFromInput(type) && layer.Has(setting.name))
      options += fmt::format(" {}={}", setting.name, layer.Text(setting.name));
  }
  AddComponent(layer, "", type.name, DimFromInput(type) == "dim" ? layer.cursor.dim : layer.Dim("dim"),
               options + RuleOptions(layer));
}

std::vector<LayerKind> MakeOwnLayerKinds() {
  const std::string norm = " layer-norm=false batch-norm=false dropout-proportion=0";
  const std::string weights = " activation=none clip=20 init=glorot weight-norm=false" + norm + kRuleOptions;
  const std::string window =
      " stride=1 dilation=1 padding=same groups=1 height-stride=1 height-dilation=1 height-padding=same";
  std::vector<LayerKind> kinds = {
      {"conv-layer", "dim kernel height=1 height-kernel=1" + window + weights, ExpandConvolution},
      {"dense-layer", "dim" + weights, ExpandDense},
      {"pool-layer",
       "kernel stride= padding=0 height=1 height-kernel=1 height-stride= height-padding=0 average=false",
       ExpandPooling},
      {"lstm-layer", "dim bidirectional=false forget-bias=1" + norm + kRuleOptions, ExpandLstm},
      {"image-conv-layer", "dim kernel=3 height-kernel=3 pool=1 height-pool=1" + window + weights,
       ExpandImageConvolution},
      {"image-pool-layer",
       "kernel stride= padding=0 height-kernel height-stride= height-padding=0 average=false",
       ExpandImagePooling},
      {"mdlstm-layer", "dim channel-dropout=0 forget-bias=1" + norm + kRuleOptions, ExpandMdlstm},
      {"height-sum-layer", "channel-dropout=0 learning-rate-factor=" + norm, ExpandHeightSum}};
  for (const ComponentType& type : ComponentTypes()) {
    if (type.layer_kind == nullptr) continue;
    std::string options;
    for (const Setting& setting : type.settings.all)
      options += setting.name == DimFromInput(type) ? "" : fmt::format(" {}=", setting.name);
    kinds.push_back({type.layer_kind, options + kRuleOptions, ExpandOneComponent});
  }
  return kinds;
}

}  // namespace

std::span<const LayerKind> OwnLayerKinds() {
  static const std::vector<LayerKind> kKinds = MakeOwnLayerKinds();
  return kKinds;
}

}  // namespace jebena::xconfig

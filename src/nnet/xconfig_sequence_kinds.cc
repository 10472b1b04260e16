// The kinds of layer that only networks over whole sequences have.
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "nnet/sequence_component_rules.h"
#include "nnet/xconfig_layer.h"

namespace jebena::xconfig {
namespace {

void AddComponent(Layer& layer, const std::string& suffix, const char* type, int dim,
                  const std::string& options) {
  layer.Component(suffix, type, dim, options, options);
}

Window WindowOf(const Layer& layer, const std::string& axis, bool pooling) {
  const int size = layer.Int(axis + "kernel");
  return {.size = size,
          .stride = layer.Has(axis + "stride") ? layer.Int(axis + "stride") : size,
          .dilation = pooling ? 1 : layer.Int(axis + "dilation"),
          .padding = layer.Text(axis + "padding") == "same" ? Window::kSame : layer.Int(axis + "padding")};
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

// Units before the activation.
int Units(const Layer& layer) { return layer.Dim("dim") * (layer.Text("activation") == "glu" ? 2 : 1); }

void AddNormAndDropout(Layer& layer) {
  const auto add_gain = [&] {
    layer.Elementwise(".gain", Gain::kType, fmt::format("period={}", layer.cursor.dim));
  };
  if (layer.Flag("layer-norm") && layer.Flag("batch-norm")) Fail("choose one of layer-norm and batch-norm");
  if (layer.Flag("batch-norm")) layer.Elementwise(".batchnorm", "BatchNormComponent");
  if (layer.Flag("layer-norm")) layer.Elementwise(".layer-norm", LayerNorm::kType);
  if (layer.Flag("layer-norm") || layer.Flag("batch-norm")) add_gain();
  if (layer.Number("dropout-proportion") != 0)
    layer.Elementwise(".dropout", ElementDropout::kType, layer.Pass({"dropout-proportion"}));
}

void AddActivation(Layer& layer, int height) {
  const std::string& name = layer.Text("activation");
  if (name == "glu") {
    const Glu glu{layer.cursor.dim / 2, height};
    AddComponent(layer, ".glu", Glu::kType, glu.dim, ConfigOptions(glu));
  } else if (name != "none") {
    const Pointwise function{layer.cursor.dim, name, static_cast<float>(layer.Number("clip"))};
    AddComponent(layer, "." + name, Pointwise::kType, function.dim, ConfigOptions(function));
  }
  AddNormAndDropout(layer);
}

void AddPooling(Layer& layer, const std::string& suffix, const Pooling& c) {
  const std::string options = ConfigOptions(c);
  AddComponent(layer, suffix, Pooling::kType, c.sliding.output_height() * c.sliding.channels, options);
}

void AddFilters(Layer& layer, const Sliding& sliding) {
  const Convolution c{sliding, Units(layer), layer.Flag("weight-norm"), {}};
  const std::string options = ConfigOptions(c);
  AddComponent(layer, ".conv", Convolution::kType, sliding.output_height() * c.filters,
               options + " " + RangeOption(layer, c.weight_cols(), c.filters));
}

void AddConvolution(Layer& layer, const Sliding& sliding) {
  AddFilters(layer, sliding);
  AddActivation(layer, sliding.output_height());
}

void ExpandConvolution(Layer& layer) { AddConvolution(layer, SlidingFor(layer, false)); }

void ExpandDense(Layer& layer) {
  if (layer.Flag("weight-norm")) return AddConvolution(layer, {layer.cursor.dim, 1, {}, {}});
  layer.Map(".affine", "AffineComponent", Units(layer),
            RangeOption(layer, layer.cursor.dim, Units(layer)) + " bias-stddev=0");
  AddActivation(layer, 1);
}

void ExpandPooling(Layer& layer) { AddPooling(layer, "", {SlidingFor(layer, true), layer.Flag("average")}); }

// Pooling comes before the activation, which then has fewer pixels to do.
void ExpandImageConvolution(Layer& layer) {
  AddFilters(layer, {layer.cursor.dim, Sliding::kOwnHeight, WindowOf(layer, "", false),
                     WindowOf(layer, "height-", false)});
  const int across = layer.Dim("pool"), down = layer.Dim("height-pool");
  if (across > 1 || down > 1)
    AddPooling(layer, ".pool", {{layer.cursor.dim, Sliding::kOwnHeight, {across, across}, {down, down}}});
  AddActivation(layer, 1);
}

void ExpandImagePooling(Layer& layer) {
  AddPooling(
      layer, "",
      {{layer.cursor.dim, Sliding::kOwnHeight, WindowOf(layer, "", true), WindowOf(layer, "height-", true)},
       layer.Flag("average")});
}

void AddChannelDropout(Layer& layer) {
  if (layer.Number("channel-dropout") == 0) return;
  layer.Elementwise(".channel-dropout", "GeneralDropoutComponent",
                    "dropout-proportion=" + layer.Text("channel-dropout"));
}

void ExpandMdlstm(Layer& layer) {
  AddChannelDropout(layer);
  const Mdlstm c{layer.cursor.dim, layer.Dim("dim"), {}};
  AddComponent(layer, ".mdlstm", Mdlstm::kType, c.dim, ConfigOptions(c) + " " + layer.Pass({"forget-bias"}));
  AddNormAndDropout(layer);
}

void ExpandHeightSum(Layer& layer) {
  AddChannelDropout(layer);
  layer.Elementwise(".sum", HeightSum::kType);
  AddNormAndDropout(layer);
}

void ExpandLstm(Layer& layer) {
  const Signal input = layer.cursor;
  const int dim = layer.Dim("dim");
  const auto add = [&](const char* suffix, bool backward) {
    layer.cursor = input;
    AddComponent(layer, suffix, Lstm::kType, dim,
                 ConfigOptions(Lstm{input.dim, dim, backward, {}}) + " " + layer.Pass({"forget-bias"}));
  };
  add(".forward", false);
  if (layer.Flag("bidirectional")) {
    add(".backward", true);
    layer.cursor = {fmt::format("Append({0}.forward, {0}.backward)", layer.name()), 2 * dim};
    layer.Elementwise(".both", "NoOpComponent");
  }
  AddNormAndDropout(layer);
}

void ExpandBandMask(Layer& layer) {
  layer.Elementwise(
      "", BandMask::kType,
      layer.Pass({"frequency-width", "frequency-masks", "time-width", "time-share", "time-masks"}));
}

#define JEBENA_NORM_OPTIONS " layer-norm=false batch-norm=false dropout-proportion=0"
#define JEBENA_WEIGHT_OPTIONS " activation=none clip=20 init=glorot weight-norm=false" JEBENA_NORM_OPTIONS

constexpr LayerKind kSequenceLayerKinds[] = {
    {"conv-layer",
     "dim kernel stride=1 dilation=1 padding=same height=1 height-kernel=1 height-stride=1 height-dilation=1 "
     "height-padding=same" JEBENA_WEIGHT_OPTIONS,
     ExpandConvolution},
    {"dense-layer", "dim" JEBENA_WEIGHT_OPTIONS, ExpandDense},
    {"pool-layer",
     "kernel stride= padding=0 height=1 height-kernel=1 height-stride= height-padding=0 average=false",
     ExpandPooling},
    {"lstm-layer", "dim bidirectional=false forget-bias=1" JEBENA_NORM_OPTIONS, ExpandLstm},
    {"image-conv-layer",
     "dim kernel=3 stride=1 dilation=1 padding=same height-kernel=3 height-stride=1 height-dilation=1 "
     "height-padding=same pool=1 height-pool=1" JEBENA_WEIGHT_OPTIONS,
     ExpandImageConvolution},
    {"image-pool-layer",
     "kernel stride= padding=0 height-kernel height-stride= height-padding=0 average=false",
     ExpandImagePooling},
    {"mdlstm-layer", "dim channel-dropout=0 forget-bias=1" JEBENA_NORM_OPTIONS, ExpandMdlstm},
    {"height-sum-layer", "channel-dropout=0" JEBENA_NORM_OPTIONS, ExpandHeightSum},
    {"band-mask-layer", "frequency-width=0 frequency-masks=0 time-width=0 time-share=1 time-masks=0",
     ExpandBandMask},
};

}  // namespace

std::span<const LayerKind> SequenceLayerKinds() { return kSequenceLayerKinds; }

}  // namespace jebena::xconfig

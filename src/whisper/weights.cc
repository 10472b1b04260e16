#include "whisper/weights.h"

#include <cstring>

#include "engine/int8.h"
#include "model/lora.h"

namespace jebena {
namespace {

constexpr std::string_view kDecoderPrefix = "model.decoder.", kWeightSuffix = ".weight";

// The reverse of Weights::TakeLayer.
void AddTensors(const std::string& prefix, const Parameter& parameter,
                std::map<std::string, FloatTensor>& tensors) {
  const Matrix& values = parameter.values;
  if (prefix.ends_with("layer_norm")) {
    for (const int row : {0, 1})
      tensors[prefix + (row == 0 ? ".weight" : ".bias")] = {{values.cols()},
                                                            {values.Row(row).begin(), values.Row(row).end()}};
    return;
  }
  const bool convolves = prefix.find(".conv") != prefix.npos, has_bias = convolves || parameter.has_bias;
  const int taps = convolves ? 3 : 1, cols = values.cols() - (has_bias ? 1 : 0), channels = cols / taps;
  FloatTensor weight = {{values.rows(), channels}, {}}, bias = {{values.rows()}, {}};
  if (convolves) weight.shape.push_back(taps);
  parameter.int8 ? weight.bytes.resize(static_cast<size_t>(values.rows()) * cols)
                 : weight.values.reserve(values.values().size());
  if (parameter.int8) tensors[prefix + ".weight_scale"].shape = {values.rows(), 1};
  for (int row = 0; row < values.rows(); ++row) {
    if (parameter.int8)
      tensors[prefix + ".weight_scale"].values.push_back(
          RoundToInt8(values.Row(row).first(cols), &weight.bytes[static_cast<size_t>(row) * cols]));
    for (int i = 0; i < cols && !parameter.int8; ++i)
      weight.values.push_back(values(row, i % taps * channels + i / taps));
    if (has_bias) bias.values.push_back(values(row, cols));
  }
  tensors[prefix + ".weight"] = std::move(weight);
  if (has_bias) tensors[prefix + ".bias"] = std::move(bias);
}

}  // namespace

Network ReadWhisperNetwork(ModelFiles& files, const WhisperSetup& setup, int frozen) {
  Weights weights(files);
  const PretrainedEncoder encoder = PretrainedEncoder::Describe(files, weights);
  Network network = encoder.Build(weights, encoder.blocks(), frozen);

  const std::string prefix(
      kDecoderPrefix.substr(encoder.prefix.starts_with("model.") ? 0 : std::strlen("model.")));
  std::deque<Parameter> parameters;
  for (const std::string& name : weights.NamesUnder(prefix)) {
    if (!name.ends_with(kWeightSuffix)) continue;
    const std::string layer = name.substr(0, name.size() - kWeightSuffix.size());
    Parameter& parameter =
        parameters.emplace_back(Parameter{layer.substr(prefix.size()), weights.TakeLayer(layer)});
    // A few hours have few of the tokens, and would only push the others down.
    if (parameter.name == "embed_tokens") parameter.rules.rate_factor = 0;
  }
  weights.Drop("proj_out.weight");  // A copy of that table.
  weights.CheckAllTaken("");
  network.components.push_back(InContext("the decoder of " + files.name(),
                                         [&] { return setup.decoder.AsComponent(std::move(parameters)); }));
  network.components.back().name = "decoder";
  network.AddConfigText(
      fmt::format(
          "component-node name=decoder component=decoder input={}\noutput-node name=output input=decoder",
          encoder.layers.back().name),
      0);
  return network;
}

void WriteWhisperWeights(Network network, const WhisperSetup& setup, bool int8, const std::string& file) {
  MergeLora(network);
  if (int8) ChooseInt8(network.Compile());
  std::map<std::string, FloatTensor> tensors;
  for (Component& component : network.components) {
    const PretrainedEncoder::Layer* layer = setup.encoder.LayerOf(component);
    for (Parameter& parameter : component.parameters) {
      AddTensors(
          layer != nullptr ? layer->tensors.at(parameter.name) : std::string(kDecoderPrefix) + parameter.name,
          parameter, tensors);
      parameter.values = {};
    }
  }
  WriteSafetensors(file, tensors);
}

}  // namespace jebena

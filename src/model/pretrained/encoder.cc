#include "model/pretrained/encoder.h"

#include "model/pretrained/families.h"
#include "model/xconfig.h"

namespace jebena {
namespace {

void LoadParameter(Weights& weights, const std::string& tensor, bool lacks_bias, Parameter& parameter) {
  // A key's bias adds the same to all of a query's scores, so we have none.
  if (parameter.name == "attention.key") weights.Drop(tensor + ".bias");
  const bool had_bias = weights.Has(tensor + ".bias");
  Matrix values = weights.TakeLayer(tensor);
  Matrix& own = parameter.values;
  if (!had_bias && !lacks_bias && values.cols() + 1 == own.cols()) weights.Take(tensor + ".bias");
  if (values.rows() != own.rows() || values.cols() + (lacks_bias ? 1 : 0) != own.cols())
    Fail("the tensors of {} do not have the shape that config.json gives them", tensor);
  if (!lacks_bias) {
    own = std::move(values);
    return;
  }
  for (int row = 0; row < own.rows(); ++row) *std::ranges::copy(values.Row(row), own.RowData(row)).out = 0;
}

}  // namespace

Json PretrainedEncoder::Preprocessor(FunctionRef<Json(const std::string&)> read, bool has_own_file) {
  return has_own_file ? read("preprocessor_config.json") : read("processor_config.json")["feature_extractor"];
}

PretrainedEncoder PretrainedEncoder::Describe(ModelFiles& files, Weights& weights) {
  const std::string type = TypeOf(files), whole = type == "whisper" ? "model." : type + ".";
  const std::string prefix = weights.NamesUnder(whole).empty() ? "" : whole;
  const Json config = files.ReadJson("config.json");
  const Json preprocessor =
      Preprocessor([&](const std::string& file) { return files.ReadJson(file); },
                   files.Has("preprocessor_config.json") || !files.Has("processor_config.json"));
  PretrainedEncoder encoder = type == "whisper" ? DescribeWhisper(config, preprocessor, prefix + "encoder.")
                                                : DescribeWav2vec2(config, preprocessor, prefix);
  // A wrong config.json must not make us allocate what it claims.
  if (encoder.rough_size > static_cast<double>(weights.bytes()))
    Fail("the config.json of {} describes a far larger model than its safetensors hold", files.name());
  // Only pre-training uses these.
  for (const std::string& name :
       std::vector<std::string>{prefix + "masked_spec_embed", "quantizer.", "project_q.", "project_hid."})
    weights.Drop(name);
  return encoder;
}

std::string PretrainedEncoder::TypeOf(ModelFiles& files) {
  const Json setting = files.ReadJson("config.json")["model_type"];
  std::string type = setting.Text();
  if (type != "whisper" && type != "wav2vec2" && type != "hubert")
    setting.Refuse("and only whisper, wav2vec2 and hubert are supported");
  return type;
}

std::vector<std::string> PretrainedEncoder::Xconfig(int depth, int frozen, float mask_share) const {
  if (frozen > blocks()) Fail("--freeze={} is more than the encoder's {} blocks", frozen, blocks());
  std::vector<std::string> lines = {fmt::format("input name=input dim={}", std::max(mel_filters, 1))};
  for (const Layer& layer : layers) {
    if (layer.depth > depth) break;
    const bool is_frozen = (layer.depth <= frozen || layer.reads_waveform) && !layer.tensors.empty();
    if (mask_share != 0 && !is_frozen && !layer.tensors.empty()) {
      lines.push_back(
          fmt::format("spec-augment-layer name=masks freq-max-proportion=0 time-zeroed-proportion={} "
                      "time-mask-max-frames=10",
                      std::exchange(mask_share, 0)));
    }
    lines.push_back(fmt::format("{} name={} {}{}", layer.kind, layer.name, layer.options,
                                is_frozen ? " learning-rate-factor=0" : ""));
  }
  return lines;
}

const PretrainedEncoder::Layer* PretrainedEncoder::LayerOf(const Component& component) const {
  const auto layer =
      std::ranges::find(layers, component.name.substr(0, component.name.find('.')), &Layer::name);
  return layer == layers.end() ? nullptr : &*layer;
}

void PretrainedEncoder::Load(Weights& weights, Network& network) const {
  bool has_all = false;
  for (Component& component : network.components) {
    const Layer* layer = LayerOf(component);
    if (layer == nullptr) continue;
    has_all |= layer->name == layers.back().name;
    for (Parameter& parameter : component.parameters)
      LoadParameter(weights, layer->tensors.at(parameter.name), layer->lacks_bias, parameter);
  }
  if (has_all) weights.CheckAllTaken(prefix);
}

Network PretrainedEncoder::Build(Weights& weights, int depth, int frozen) const {
  std::vector<std::string> lines = Xconfig(depth, frozen);
  lines.emplace_back("output name=output");
  Network network;
  network.AddConfigText(ExpandXconfig("the network of config.json", lines).final_config, 0);
  Load(weights, network);
  return network;
}

}  // namespace jebena

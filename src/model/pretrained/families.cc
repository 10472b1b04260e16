#include "model/pretrained/families.h"

namespace jebena {
namespace {

using EncoderLayer = PretrainedEncoder::Layer;

constexpr int kMostBlocks = 1000;

struct BlockNames {
  const char *attention, *attention_norm, *up, *down;
};

EncoderLayer TransformerBlock(int index, const std::string& at, const BlockNames& names,
                              std::string options) {
  const std::string attention = at + names.attention;
  return {.kind = "transformer-layer",
          .name = fmt::format("block{}", index + 1),
          .options = std::move(options),
          .tensors = {{"attention.query", attention + ".q_proj"},
                      {"attention.key", attention + ".k_proj"},
                      {"attention.value", attention + ".v_proj"},
                      {"attention.output", attention + ".out_proj"},
                      {"attention.norm", at + names.attention_norm},
                      {"feed-forward.up", at + names.up},
                      {"feed-forward.down", at + names.down},
                      {"feed-forward.norm", at + "final_layer_norm"}},
          .depth = index + 1};
}

EncoderLayer NormLayer(std::string name, std::string tensor, int depth = 0) {
  return {.kind = "layer-norm-layer",
          .name = std::move(name),
          .tensors = {{"", std::move(tensor)}},
          .depth = depth};
}

// The convolutions that turn samples into frames.
void DescribeWaveformFront(const Json& config, PretrainedEncoder& e) {
  const std::vector<int> dims = config["conv_dim"].Ints(1, kLargestDim),
                         kernels = config["conv_kernel"].Ints(1, 1000),
                         strides = config["conv_stride"].Ints(1, 100);
  if (dims.empty() || dims.size() != kernels.size() || dims.size() != strides.size())
    config["conv_dim"].Refuse("and should be as long as conv_kernel and conv_stride");
  const std::string norm = config["feat_extract_norm"].Text();
  if (norm != "group") config["feat_extract_norm"].Require(R"("layer")");
  e.frame_samples = 1;
  for (size_t i = 0; i < dims.size(); ++i) {
    e.rough_size += 1.0 * dims[i] * kernels[i] * (i > 0 ? dims[i - 1] : 1);
    const std::string at = fmt::format("{}feature_extractor.conv_layers.{}.", e.prefix, i),
                      name = fmt::format("front{}", i + 1);
    e.layers.push_back({"conv-layer",
                        name,
                        fmt::format("dim={} kernel={} stride={} padding=0", dims[i], kernels[i], strides[i]),
                        {{"", at + "conv"}},
                        !config["conv_bias"].Flag(false)});
    if (norm == "layer") {
      e.layers.push_back(NormLayer(name + "-norm", at + "layer_norm"));
    } else if (i == 0) {
      e.layers.push_back(
          {"group-norm-layer", name + "-norm", fmt::format("groups={}", dims[i]), {{"", at + "layer_norm"}}});
    }
    e.layers.push_back({"pointwise-layer", name + "-gelu", "function=gelu"});
    if ((e.frame_samples *= strides[i]) > e.sample_rate)
      config["conv_stride"].Refuse("which is over a second");
  }
  for (EncoderLayer& layer : e.layers) layer.reads_waveform = true;
  e.rough_size += 1.0 * dims.back() * e.dim;
}

}  // namespace

PretrainedEncoder DescribeWhisper(const Json& config, const Json& preprocessor, const std::string& prefix) {
  PretrainedEncoder e{config["model_type"].Text(), prefix, preprocessor["sampling_rate"].Int(1000, 192000)};
  config["activation_function"].Require(R"("gelu")");
  config["scale_embedding"].Require("false");
  for (const auto& [key, only] :
       {std::pair{"sampling_rate", "16000"}, {"n_fft", "400"}, {"hop_length", "160"}, {"dither", "0"}})
    preprocessor[key].Require(only);
  e.mel_filters = config["num_mel_bins"].Int(1, 128);
  e.dim = config["d_model"].Int(1, kLargestDim);
  e.frame_samples = 320;
  e.most_frames = config["max_source_positions"].Int(1, 15000);
  const int blocks = config["encoder_layers"].Int(1, kMostBlocks),
            width = config["encoder_ffn_dim"].Int(1, kLargestDim);
  e.rough_size += 2.0 * blocks * e.dim * (2 * e.dim + width) + 1.0 * e.dim * e.most_frames;

  for (const int stride : {1, 2}) {
    const std::string name = fmt::format("conv{}", stride);
    e.layers.push_back({"conv-layer",
                        name,
                        fmt::format("dim={} kernel=3 stride={} padding=1 activation=gelu", e.dim, stride),
                        {{"", e.prefix + name}}});
  }
  e.layers.push_back({"positions-layer",
                      "positions",
                      fmt::format("frames={}", e.most_frames),
                      {{"", e.prefix + "embed_positions"}}});
  for (int i = 0; i < blocks; ++i) {
    e.layers.push_back(TransformerBlock(
        i, fmt::format("{}layers.{}.", e.prefix, i), {"self_attn", "self_attn_layer_norm", "fc1", "fc2"},
        fmt::format("heads={} width={}", config["encoder_attention_heads"].Int(1, e.dim), width)));
  }
  e.layers.push_back(NormLayer("norm", e.prefix + "layer_norm", blocks));
  return e;
}

PretrainedEncoder DescribeWav2vec2(const Json& config, const Json& preprocessor, const std::string& prefix) {
  PretrainedEncoder e{config["model_type"].Text(), prefix, preprocessor["sampling_rate"].Int(1000, 192000)};
  for (const auto& [key, only] : {std::pair{"hidden_act", R"("gelu")"},
                                  {"feat_extract_activation", R"("gelu")"},
                                  {"layer_norm_eps", "1e-5"},
                                  {"add_adapter", "false"},
                                  {"conv_pos_batch_norm", "false"}})
    config[key].Require(only);
  e.normalize = preprocessor["do_normalize"].Flag(true);
  e.dim = config["hidden_size"].Int(1, kLargestDim);
  const int blocks = config["num_hidden_layers"].Int(1, kMostBlocks),
            width = config["intermediate_size"].Int(1, kLargestDim);
  const int taps = config["num_conv_pos_embeddings"].Int(1, 1000),
            groups = config["num_conv_pos_embedding_groups"].Int(1, e.dim);
  const bool pre_norm = config["do_stable_layer_norm"].Flag(false);
  const int adapter_dim =
      pre_norm && !config["adapter_attn_dim"].is_absent() ? config["adapter_attn_dim"].Int(1, e.dim) : 0;
  e.rough_size += 2.0 * blocks * e.dim * (2 * e.dim + width) + 1.0 * e.dim * e.dim * taps / groups;

  DescribeWaveformFront(config, e);
  if (config["feat_proj_layer_norm"].Flag(true))
    e.layers.push_back(NormLayer("front-norm", e.prefix + "feature_projection.layer_norm"));
  e.layers.push_back({"dense-layer",
                      "projection",
                      fmt::format("dim={}", e.dim),
                      {{"", e.prefix + "feature_projection.projection"}}});
  e.layers.push_back(
      {"conv-layer",
       "positions",
       fmt::format("dim={} kernel={} groups={} padding=exact activation=gelu", e.dim, taps, groups),
       {{"", e.prefix + "encoder.pos_conv_embed.conv"}}});
  e.layers.push_back({"no-op-component", "placed", "input=Sum(projection,positions)"});
  if (!pre_norm) e.layers.push_back(NormLayer("norm", e.prefix + "encoder.layer_norm"));
  for (int i = 0; i < blocks; ++i) {
    const std::string at = fmt::format("{}encoder.layers.{}.", e.prefix, i);
    EncoderLayer& block = e.layers.emplace_back(TransformerBlock(
        i, at, {"attention", "layer_norm", "feed_forward.intermediate_dense", "feed_forward.output_dense"},
        fmt::format("heads={} width={} pre-norm={} adapter-dim={}",
                    config["num_attention_heads"].Int(1, e.dim), width, pre_norm, adapter_dim)));
    block.tensors.insert({{"adapter.norm", at + "adapter_layer.norm"},
                          {"adapter.down", at + "adapter_layer.linear_1"},
                          {"adapter.up", at + "adapter_layer.linear_2"}});
  }
  if (pre_norm) e.layers.push_back(NormLayer("norm", e.prefix + "encoder.layer_norm", blocks));
  return e;
}

}  // namespace jebena

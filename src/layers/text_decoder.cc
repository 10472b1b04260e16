#include "layers/text_decoder.h"

namespace jebena {
namespace {

constexpr std::pair<const char*, int TextDecoder::*> kDecoderSizes[] = {
    {"dim", &TextDecoder::dim},     {"blocks", &TextDecoder::blocks}, {"heads", &TextDecoder::heads},
    {"width", &TextDecoder::width}, {"tokens", &TextDecoder::tokens}, {"positions", &TextDecoder::positions}};

Scope DecoderBlock(const Scope& scope, int block) { return scope["layers"][std::to_string(block)]; }

Tensor ApplyTextDecoder(Component& c, const Scope& scope, const Tensor& input) {
  TextDecoder decoder{};
  for (const auto& [name, size] : kDecoderSizes) decoder.*size = c.settings.Int(name);
  const Tensor encoded = input.Stored(), indices = input.graph().Input(kTokensInput, 1, Graph::kIndices);
  const Tensor embedded = decoder.EmbedTokens(scope, indices);
  return decoder.Scores(scope, embedded + EmbedTimes(embedded, decoder.Positions(scope)),
                        [&](int block, const std::vector<Tensor>& own) {
                          if (own.size() > 1)
                            return Attend(own[0], own[1], own[2], {.heads = decoder.heads, .chunk = 1});
                          const auto [keys, values] = TextDecoder::OfAudio(scope, block, encoded);
                          return Attend(own[0], keys, values, {decoder.heads});
                        });
}

}  // namespace

Tensor TextDecoder::EmbedTokens(const Scope& scope, const Tensor& indices) const {
  return Embedding(scope["embed_tokens"], indices, tokens, dim);
}

Parameter& TextDecoder::Positions(const Scope& scope) const {
  return scope["embed_positions"].Get(positions, dim, [](MatrixView, Random&) {});
}

std::pair<Tensor, Tensor> TextDecoder::OfAudio(const Scope& scope, int block, const Tensor& encoded) {
  const Scope cross = DecoderBlock(scope, block)["encoder_attn"];
  return {Dense(cross["k_proj"], encoded, encoded.cols(), /*with_bias=*/false),
          Dense(cross["v_proj"], encoded, encoded.cols())};
}

Tensor TextDecoder::Scores(const Scope& scope, Tensor x, Attender attend) const {
  for (int block = 0; block < blocks; ++block) {
    const Scope own = DecoderBlock(scope, block), self = own["self_attn"], cross = own["encoder_attn"];
    Tensor y = LayerNorm(own["self_attn_layer_norm"], x);
    y = attend(block, {Dense(self["q_proj"], y, dim), Dense(self["k_proj"], y, dim, /*with_bias=*/false),
                       Dense(self["v_proj"], y, dim)});
    x = x + Dense(self["out_proj"], y, dim);
    y = attend(block, {Dense(cross["q_proj"], LayerNorm(own["encoder_attn_layer_norm"], x), dim)});
    x = x + Dense(cross["out_proj"], y, dim);
    x = x + Dense(own["fc2"], Gelu(Dense(own["fc1"], LayerNorm(own["final_layer_norm"], x), width)), dim);
  }
  // The table that looks the tokens up also scores them.
  return Dense(scope["embed_tokens"], LayerNorm(scope["layer_norm"], x), tokens, /*with_bias=*/false);
}

Component TextDecoder::AsComponent(std::deque<Parameter> parameters) const {
  Component component("TextDecoderComponent");
  for (const auto& [name, size] : kDecoderSizes) component.settings.At<int>(name) = this->*size;
  component.parameters = std::move(parameters);
  component.Complete(nullptr);
  return component;
}

ComponentType TextDecoderComponent() {
  ComponentType type = {{}, ApplyTextDecoder};
  for (const auto& size : kDecoderSizes) type.settings.all.push_back(Setting::Dim(size.first));
  return type;
}

}  // namespace jebena

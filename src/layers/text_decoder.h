// Whisper's decoder, which scores each token from those before it and from an encoder's output. Its
// parameters have the names of Whisper's files.
#pragma once

#include "base/function_ref.h"
#include "layers/blocks.h"

namespace jebena {

struct TextDecoder {
  // Is given a block's number, and either a query with its own key and value, or a query for the audio.
  using Attender = FunctionRef<Tensor(int block, const std::vector<Tensor>&)>;

  // `x` is the sum of the embeddings of the tokens and of their positions.
  Tensor Scores(const Scope& scope, Tensor x, Attender attend) const;
  Tensor EmbedTokens(const Scope& scope, const Tensor& indices) const;
  Parameter& Positions(const Scope& scope) const;
  // The keys and the values that a block reads of the audio.
  static std::pair<Tensor, Tensor> OfAudio(const Scope& scope, int block, const Tensor& encoded);

  // For training on whole texts. Besides the encoder's output, it reads the graph's input kTokensInput.
  Component AsComponent(std::deque<Parameter> parameters) const;

  int dim, blocks, heads, width, tokens, positions;
};

constexpr const char* kTokensInput = "tokens";

}  // namespace jebena

// Compositions that several layers use. Each takes its parameters from the scope that it is given.
#pragma once

#include "layers/component.h"

namespace jebena {

// W x + b, with weights that start uniform within 1 / sqrt(inputs). If the scope has the two parameters of
// model/lora.h, their product is added to W.
Tensor Dense(const Scope& scope, const Tensor& x, int dim, bool with_bias = true);
constexpr std::string_view kLoraDown = "lora-down", kLoraUp = "lora-up";
// A learned gain and offset that repeat every `period` columns.
Tensor LearnedGain(const Scope& scope, const Tensor& x, int period);
Tensor LayerNorm(const Scope& scope, const Tensor& x);
// Over the whole of each sequence.
Tensor GroupNorm(const Scope& scope, const Tensor& x, int groups);
// A row of `dim` for each of `count` indices.
Tensor Embedding(const Scope& scope, const Tensor& indices, int count, int dim);

// With a negative range, the weights start so as to keep the variance. Groups of one channel are depthwise.
Tensor ConvolutionLayer(const Scope& scope, const Tensor& x, const Convolution& convolution,
                        float range = -1);
// The settings of a convolution or a pooling that describe its window, as a config has them. Refuses bad
// ones.
std::string SlidingOptions(const Sliding& sliding);

// In each of `blocks` parts of a frame, the second half gates the first.
Tensor Glu(const Tensor& x, int blocks = 1);

// Queries from x, and keys and values from `source`, which for self-attention is x. Rotary positions make the
// scores depend on how far apart two frames are.
Tensor MultiHeadAttention(const Scope& scope, const Tensor& x, const Tensor& source,
                          const Attention& attention, bool rotary);
// Those of an Attention: heads, chunk and past-chunks.
Settings AttentionSettings(std::initializer_list<Setting> others);
Attention AttentionOf(const Settings& settings);

// The names that PointwiseComponent takes.
std::vector<std::string> PointwiseFunctions();

}  // namespace jebena

// The ops, as functions on tensors. Each has a file of its own, with its time map, its passes and its ONNX
// form.
#pragma once

#include "engine/graph.h"
#include "ops/sliding.h"

namespace jebena {

// x(t + o) for each offset o.
inline std::vector<Tensor> AtOffsets(const Tensor& x, const std::vector<int>& offsets) {
  std::vector<Tensor> shifted(offsets.size(), x.Stored());
  for (size_t i = 0; i < offsets.size(); ++i) shifted[i] = shifted[i].Shifted(offsets[i]);
  return shifted;
}

// y(t) = W [x(t + o) for each offset o] + b.
Tensor Linear(const Tensor& x, Parameter& weights, const std::vector<int>& offsets = {0});
// The rows of `table` that the indices name.
Tensor Embed(const Tensor& indices, Parameter& table);
// For each frame of x, the row of its time.
Tensor EmbedTimes(const Tensor& x, Parameter& table);
// y = x * gain + offset: the parameter's two rows, which repeat along a frame.
Tensor Gain(const Tensor& x, Parameter& rows);

// A row of device/formulas.inc.
Tensor Map(Formula formula, const std::vector<Tensor>& inputs);
inline Tensor Sigmoid(const Tensor& x) { return Map({Formula::kSigmoid}, {x}); }
inline Tensor Swish(const Tensor& x) { return Map({Formula::kSwish}, {x}); }
inline Tensor Gelu(const Tensor& x) { return Map({Formula::kGelu}, {x}); }
inline Tensor operator*(const Tensor& x, const Tensor& z) { return Map({Formula::kProduct}, {x, z}); }

// Kaldi's ReLU, which keeps statistics. A unit whose mean slope is not between the thresholds is pushed back
// towards the bend.
struct SelfRepair {
  float scale = 0, lower = 0.05F, upper = 0.95F;
};
// A frame may be several `blocks` of the same units, as the heights of a convolution are. A batch norm then
// has statistics for one block, and a ReLU repeats them for each.
Tensor Rectify(const Tensor& x, Statistics& statistics, SelfRepair repair = {}, int blocks = 1);
Tensor BatchNorm(const Tensor& x, Statistics& statistics, float epsilon, float target_rms = 1,
                 int blocks = 1);
// Zero mean and unit variance within each group of columns: in each frame, or over each sequence.
Tensor Standardize(const Tensor& x, float epsilon, int groups = 1, bool over_time = false);
// Scales each frame to that root mean square.
Tensor Renormalize(const Tensor& x, float target_rms);
Tensor LogSoftmax(const Tensor& x);

// Drops each element by itself, and scales the rest up. This and the masks act in training only.
Tensor Dropout(const Tensor& x, float proportion);
// `draw` fills a factor for each column, which a sequence keeps for all its frames and an image for all its
// pixels.
Tensor MaskColumns(const Tensor& x, std::function<void(Random, std::span<float> factors)> draw);
// `draw` is given a matrix of ones, and the rows there of one sequence's frames.
Tensor MaskFrames(const Tensor& x,
                  std::function<void(Random, std::span<const int> rows, MatrixView factors)> draw);

Tensor Convolve(const Tensor& x, const Convolution& convolution, Parameter& weights);
// Each channel by itself. The parameter has a row for each tap, and then the bias.
Tensor ConvolveDepthwise(const Tensor& x, const Sliding& sliding, Parameter& weights);
// Kaldi's. A frame has each height's channels in turn. Output height h reads the heights h * height_step +
// offset, which are zero beyond the ends. The weights go by time, then height, then channel, and end with the
// bias.
struct HeightConvolution {
  int64_t weight_cols() const { return std::ssize(time_offsets) * std::ssize(height_offsets) * channels; }

  int channels, filters;
  int height_in, height_out, height_step;
  std::vector<int> time_offsets, height_offsets;
};
Tensor ConvolveHeights(const Tensor& x, const HeightConvolution& convolution, Parameter& weights);
// The largest value under the window, or the mean, in which padding counts as zero.
Tensor Pool(const Tensor& x, const Sliding& sliding, bool average);
// Adds up each column of pixels, which makes an image a plain sequence.
Tensor SumOverHeight(const Tensor& x);

// The parameters are [W b U]; see LstmPass and MdlstmPass.
Tensor Lstm(const Tensor& x, Parameter& weights, bool backward);
Tensor Mdlstm(const Tensor& x, Parameter& weights);

// Each head takes adjacent columns, and gives softmax(q k' / sqrt(its size)) v. Keys and values may have
// other lengths than the queries. Memory is linear in the lengths.
struct Attention {
  int heads = 1;
  // If positive, a frame sees no further than the end of its chunk of so many frames. 1 is causal.
  int chunk = 0;
  int past = -1;  // If not negative, it sees only so many earlier chunks.
};
Tensor Attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Attention& attention);

// Kaldi's, to the frames from `left` strides before to `right` after. Each head's columns are a key, a value,
// a query and a bias for each of those frames; it gives the mean of their values, and perhaps their weights.
struct NearbyAttention {
  int span() const { return left + 1 + right; }
  int head_inputs() const { return 2 * key_dim + value_dim + span(); }
  int head_outputs() const { return value_dim + (gives_weights ? span() : 0); }

  int heads, key_dim, value_dim;
  int left, right, stride;
  float scale;
  bool gives_weights;
};
Tensor AttendNearby(const Tensor& x, const NearbyAttention& attention);

// Keys and values that outlast a pass, for making sequences a frame at a time. Each sequence has a slot.
struct AttentionMemory {
  AttentionMemory(Device& device, int slots, int capacity, int cols, int heads)
      : keys(device, slots * capacity, cols),
        values(device, slots * capacity, cols),
        capacity(capacity),
        heads(heads) {}

  // Its rows of `keys` or `values` that count.
  MatrixView Slot(const DeviceMatrix& all, int slot) const {
    return all.view().Rows(slot * capacity, frames);
  }

  DeviceMatrix keys, values;
  int capacity, heads;
  int frames = 0;                // How many of a slot's keys count.
  std::vector<int> slots = {0};  // That of each query, or one for all.
  DeviceMatrix weights;          // Of the last queries: for each head, a row for each.
};
// Each row is a sequence's next frame, and attends to its slot. If it has a key and a value, they are added
// to that first. For inference only.
Tensor Recall(const std::vector<Tensor>& query_key_value, AttentionMemory& memory);

// In the shape of x, sin(time * frequency + phase), with the waves repeating along a frame.
struct Wave {
  double frequency, phase;
};
Tensor Sinusoids(const Tensor& x, std::vector<Wave> waves);

}  // namespace jebena

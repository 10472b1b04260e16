// The components that Kaldi does not have, for networks over whole sequences. Each lists its settings once,
// in Settings, for configs, files and descriptions alike. What they compute is in sequence_operations.cc
// and image_operations.cc.
#pragma once

#include <string>

#include "base/random.h"
#include "compute/sequence_ops.h"

namespace jebena {

class ConfigLine;

// How a kernel moves along one axis.
struct Window {
  // As much padding on each side as gives an output for each stride of input, rounded up: with an even size
  // and stride 1 that is one output more.
  static constexpr int kSame = -1;

  int Padding(int inputs) const;
  int Outputs(int inputs) const;
  bool operator==(const Window&) const = default;

  int size = 1, stride = 1, dilation = 1, padding = 0;
};

// A window over time and height. A frame holds the channels of each height in turn. Images have heights of
// their own instead: each row of pixels is a sequence, whose frames hold only the channels.
struct Sliding {
  static constexpr int kOwnHeight = 0;

  void Settings(auto&& field) {
    field("channels", channels);
    field("height", height);
    field("kernel", time.size);
    field("stride", time.stride);
    field("dilation", time.dilation);
    field("padding", time.padding);
    field("height-kernel", vertical.size);
    field("height-stride", vertical.stride);
    field("height-dilation", vertical.dilation);
    field("height-padding", vertical.padding);
  }
  int taps() const { return time.size * vertical.size; }
  bool over_images() const { return height == kOwnHeight; }
  // Within a frame.
  int input_height() const { return over_images() ? 1 : height; }
  int output_height() const { return over_images() ? 1 : vertical.Outputs(height); }

  int channels = 0, height = 1;
  Window time, vertical;
};

struct Convolution {
  static constexpr const char* kType = "SequenceConvolutionComponent";
  void Settings(auto&& field) {
    sliding.Settings(field);
    field("filters", filters);
    field("weight-norm", weight_norm);
  }
  int weight_cols() const { return sliding.taps() * sliding.channels; }

  Sliding sliding;
  int filters = 0;
  bool weight_norm = false;
  // [W b], where W's columns go by time, then height, then channel. With weight norm [V b g]: each row of W
  // is that of V, scaled to the length g.
  Matrix parameters;
};

struct Pooling {
  static constexpr const char* kType = "SequencePoolingComponent";
  void Settings(auto&& field) {
    sliding.Settings(field);
    field("average", average);
  }

  Sliding sliding;
  bool average = false;
};

struct Lstm {
  static constexpr const char* kType = "SequenceLstmComponent";
  static constexpr int kGates = 4;
  void Settings(auto&& field) {
    field("input-dim", input_dim);
    field("dim", dim);
    field("backward", backward);
  }

  int input_dim = 0, dim = 0;
  bool backward = false;  // From the last frame to the first.
  Matrix parameters;      // [W b U]; see LstmPass.
};

struct Mdlstm {
  static constexpr const char* kType = "MdlstmComponent";
  void Settings(auto&& field) {
    field("input-dim", input_dim);
    field("dim", dim);
  }

  int input_dim = 0, dim = 0;
  Matrix parameters;  // See MdlstmPass.
};

// Adds up each column of pixels, which makes an image a plain sequence.
struct HeightSum {
  static constexpr const char* kType = "HeightSumComponent";
  void Settings(auto&& field) { field("dim", dim); }

  int dim = 0;
};

struct Pointwise {
  static constexpr const char* kType = "PointwiseComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("function", function);
    field("limit", limit);
  }
  // Refuses an unknown name.
  ElementFunction Function() const;

  int dim = 0;
  std::string function = "relu";  // Or clipped-relu, hard-tanh, tanh, sigmoid.
  float limit = 20;               // Of clipped-relu.
};

// In each of `blocks` parts of a frame, the second half gates the first.
struct Glu {
  static constexpr const char* kType = "GluComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("blocks", blocks);
  }

  int dim = 0, blocks = 1;  // The input has twice the dimension.
};

// Zero mean and unit variance, in each frame or in each sequence.
struct LayerNorm {
  static constexpr const char* kType = "LayerNormComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("over-time", over_time);
    field("epsilon", epsilon);
  }

  int dim = 0;
  bool over_time = false;
  float epsilon = 1e-5F;
};

// A learned gain and offset, to follow a normalisation. They repeat every `period` columns.
struct Gain {
  static constexpr const char* kType = "GainComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("period", period);
  }

  int dim = 0, period = 0;
  Matrix parameters;  // Two rows: gains, offsets.
};

// Drops each element by itself, and scales the rest up.
struct ElementDropout {
  static constexpr const char* kType = "ElementDropoutComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("dropout-proportion", proportion);
  }

  int dim = 0;
  float proportion = 0;
};

// SpecAugment as published (Park et al., 2019): so many bands of columns and of frames, each of a random
// width up to its limit, are zeroed.
struct BandMask {
  static constexpr const char* kType = "BandMaskComponent";
  void Settings(auto&& field) {
    field("dim", dim);
    field("frequency-width", frequency_width);
    field("frequency-masks", frequency_masks);
    field("time-width", time_width);
    field("time-share", time_share);
    field("time-masks", time_masks);
  }

  int dim = 0, frequency_width = 0, frequency_masks = 0, time_width = 0, time_masks = 0;
  float time_share = 1;  // Of the sequence: a second limit on a band's width.
};

template <class Type>
concept SequenceComponent = requires {
  Type::kType;
};

}  // namespace jebena

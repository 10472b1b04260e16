// Windows over time and height.
#pragma once

#include "engine/time_map.h"

namespace jebena {

// A frame holds the channels of each height in turn. Images have heights of their own instead: each row of
// pixels is a sequence, whose frames hold only the channels.
struct Sliding {
  static constexpr int kOwnHeight = 0;

  int taps() const { return time.size * vertical.size; }
  bool over_images() const { return height == kOwnHeight; }
  // Within a frame.
  int input_height() const { return over_images() ? 1 : height; }
  int output_height() const { return over_images() ? 1 : vertical.Outputs(height); }
  TimeMap time_map() const { return {TimeMap::kWindow, time, over_images() ? vertical : Window()}; }

  int channels = 0, height = 1;
  Window time = {}, vertical = {};
};

// Its parameter is [W b], where W's columns go by time, then height, then channel. With weight norm it is
// [V b g]: each row of W is that of V, scaled to the length g. Each group of filters reads its own channels.
struct Convolution {
  int weight_cols() const { return sliding.taps() * (sliding.channels / groups); }
  int parameter_cols() const { return weight_cols() + (weight_norm ? 2 : 1); }

  Sliding sliding;
  int filters = 0;
  bool weight_norm = false;
  int groups = 1;
};

}  // namespace jebena

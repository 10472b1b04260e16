// Which frames of its inputs an op needs for a frame of its output.
#pragma once

#include <algorithm>

namespace jebena {

// How a kernel moves along one axis.
struct Window {
  // As much padding on each side as gives an output for each stride of input, rounded up: with an even size
  // and stride 1 that is one output more.
  static constexpr int kSame = -1;
  // Padding before the beginning only, so that no output reads a later input.
  static constexpr int kCausal = -2;
  // With stride 1, an output for each input. An even size has one more before the beginning than after the
  // end.
  static constexpr int kExact = -3;

  int span() const { return (size - 1) * dilation; }
  // Before the beginning, and after the end.
  int Padding(int inputs) const {
    if (padding == kCausal) return span();
    if (padding == kExact) return (span() + 1) / 2;
    if (padding != kSame) return padding;
    const int last_stride = inputs % stride == 0 ? stride : inputs % stride;
    return std::max((span() - last_stride + 2) / 2, 0);
  }
  int EndPadding(int inputs) const {
    return padding == kCausal ? 0 : padding == kExact ? span() / 2 : Padding(inputs);
  }
  int Outputs(int inputs) const {
    const int room = inputs + Padding(inputs) + EndPadding(inputs) - span() - 1;
    return inputs <= 0 || room < 0 ? 0 : room / stride + 1;
  }

  int size = 1, stride = 1, dilation = 1, padding = 0;
};

struct TimeMap {
  enum Reach {
    kFrame,      // The same frame of each input. Only the frames that something needs are computed.
    kRecurrent,  // As kFrame, and its own frame at `delay`, if the input reaches so far.
    kWindow,     // Those under `time`. This kind and the next are given all frames that exist, in order.
    kSequence,   // Any frame of the sequence. The output follows the first input; the others may differ in
                 // length.
  };

  Reach reach = kFrame;
  Window time = {};
  // For images, of which each row of pixels is a sequence.
  Window vertical = {};
  bool sums_height = false;

  // Whether an op of kSequence can follow a stream. With a positive `chunk`, a frame needs its own chunk of
  // so many frames and `past` earlier ones, or all if that is negative.
  int chunk = 0, past = -1;
  // If negative, the op needs of the past only what it left for the frame so much earlier: see
  // Pass::given_frames.
  int delay = 0;
};

}  // namespace jebena

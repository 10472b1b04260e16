// What is asked of a graph for one batch.
#pragma once

#include <map>
#include <string>

#include "engine/op.h"

namespace jebena {

// Frames of the input on each side.
struct FrameContext {
  bool operator==(const FrameContext&) const = default;

  int left = 0, right = 0;
};

// Either for chunks, which lie within longer sequences: some frames of the outputs are named, and the inputs
// are given wherever those need them. Or for whole sequences: the lengths are the inputs', every frame is
// computed, and what lies beyond the ends reads as zero.
struct Request {
  bool operator==(const Request&) const = default;

  Mode mode = Mode::kInference;
  std::vector<std::string> outputs = {};
  // For chunks, frame f of each output is at the input's time first_time + f * time_step.
  int first_time = 0, time_step = 1;
  // Of each sequence, longest first.
  std::vector<int> lengths = {};
  bool whole_sequences = false;
  // If the sequences are images, the height of each; its length is its width.
  std::vector<int> heights = {};
  // For whole sequences: the inputs that have other lengths, which may be in any order.
  std::map<std::string, std::vector<int>> own_lengths = {};
  // For chunks: more of the input, for ops that see whole sequences.
  FrameContext extra = {};
  // Without it every op runs by itself. That is for tests of the fused forms.
  bool fuse = true;
};

// For the node "output".
inline Request WholeSequences(Mode mode, std::vector<int> lengths, std::vector<int> heights = {}) {
  return {.mode = mode,
          .outputs = {"output"},
          .lengths = std::move(lengths),
          .whole_sequences = true,
          .heights = std::move(heights)};
}

}  // namespace jebena

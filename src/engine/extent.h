// Which frames of each node exist. That flows forwards, from the inputs through each op's time map.
#pragma once

#include "engine/graph.h"
#include "engine/request.h"

namespace jebena {

// Times are the node's own: its frame t lies at frame t * stride of the input.
struct Extent {
  // The frames that an op of this stride is given: those from the first multiple of it.
  Extent Aligned(int op_stride) const;
  // The rows of all its frames.
  std::vector<RowLayout::Run> Runs() const;

  int begin = 0;
  int stride = 1;  // 0 in chunks for what is the same at all times, such as an i-vector.
  // By sequence, as in Shape. A length or a height is 0 where it has shrunk to nothing.
  std::vector<int> lengths = {}, heights = {}, order = {};
};

// By node, for a graph that Rewritten has made for the request.
std::vector<Extent> ExtentsOf(const Graph& graph, const Request& request);

// How far an output reaches into "input" for one frame.
struct Reach {
  // Beyond an op that sees whole sequences only offsets count, since the edges of a chunk show anyway.
  FrameContext context;
  bool sees_whole_sequences = false;
};
Reach ReachOf(const Graph& graph, std::string_view output = "output");

// Of "output", for one whole sequence; 0 if the input is too short.
int OutputFrames(const Graph& graph, int input_frames);
// Whether the input is an image, with one value for each pixel.
bool TakesImages(const Graph& graph);
// The least height of image that gives any output; 0 if the graph takes none.
int LeastHeight(const Graph& graph);

}  // namespace jebena

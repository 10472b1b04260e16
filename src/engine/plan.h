// A graph lowered, for one shape of batch, to a list of steps over matrices in one arena. A plan is plain
// data: it is made from shapes alone, and knows its memory before anything runs.
#pragma once

#include "engine/graph.h"
#include "engine/request.h"

namespace jebena {

struct Plan {
  static constexpr int kNone = -1;

  struct Value : Shape {
    // Of the data and of the gradient, if they are in bf16; otherwise 0.
    int half_stride = 0, gradient_half_stride = 0;
    bool has_indices = false;  // They are on the host, and take no room in the arena.
    // Forgotten after the forward pass, and made again, in a second place, for the backward pass.
    bool recomputed = false;
    size_t data_offset = 0, second_data_offset = 0, gradient_offset = 0;  // In the arena, in floats.
  };

  struct Step {
    std::shared_ptr<const Op> op;
    int output = kNone;
    std::vector<int> inputs = {};
    // By input: if the backward pass has reached its gradient already, the value whose gradient the op writes
    // instead, to be added.
    std::vector<int> spares = {};
    std::vector<Link> links = {};
    std::vector<int> overwritten = {};  // The values of the links whose gradients it is the first to reach.
    std::vector<int> parameters = {};
    bool learns = false;  // Whether any of them has a gradient.
    Needs needs = {};
    int kept = kNone;
    int temporary = kNone;  // Its data serves a forward pass, and its gradient the backward one.
  };

  // The backward pass of a step, or its forward pass over again.
  struct Action {
    int step;
    bool recompute;
  };

  struct Port {
    std::string name;
    int value;
  };

  Request request;
  int64_t halves_from = kNoHalves;  // See Device.
  // Whether its steps make the same calls for any batch of this shape, which is likely to come again.
  bool repeats = false;
  std::vector<Value> values;
  std::vector<Step> steps;
  std::vector<Action> backward;
  std::vector<Port> inputs, outputs;  // The outputs in the order of the request.
  size_t arena_floats = 0;
};

// For chunks, only the frames that the outputs need are computed: batch norm averages over every row that it
// is given, so a spare frame would change the result.
Plan MakePlan(const Graph& graph, const Request& request, int64_t halves_from = kNoHalves);

}  // namespace jebena

// A network lowered, for one shape of minibatch, to a list of coarse steps over matrices in one arena. A plan
// is plain data: it is made from shapes alone, and knows its memory before anything runs.
#pragma once

#include <string>
#include <vector>

#include "nnet/network.h"
#include "nnet/row_layout.h"

namespace jebena {

enum class Mode {
  kInference,        // Batch norm uses its stored statistics.
  kBatchStatistics,  // Batch norm measures the minibatch.
  kTraining,         // So too; dropout acts, and there is a backward pass.
};

struct Request {
  bool operator==(const Request&) const = default;

  Mode mode = Mode::kInference;
  std::vector<std::string> outputs;
  // Frame f of each output is at first_time + f * time_step.
  int first_time = 0, time_step = 1;
  // The output frames of each sequence, longest first.
  std::vector<int> lengths;
  // If so, the lengths are those of the input, every frame of every node is computed, and what lies beyond
  // the ends reads as zero. See sequences.h.
  bool whole_sequences = false;
  // If the sequences are images, the height of each; its length is its width. Each row of pixels is then a
  // sequence of the layouts.
  std::vector<int> heights = {};
};

struct Plan {
  static constexpr int kNone = -1;

  struct Value {
    RowLayout layout;
    int cols = 0;
    bool has_gradient = false;
    // Forgotten after the forward pass, and made again, in a second place, for the backward pass.
    bool recomputed = false;
    size_t data_offset = 0, second_data_offset = 0, gradient_offset = 0;  // In the arena, in floats.
  };

  // A rectangle of a value, and its place in the matrix that a step reads.
  struct Link {
    int value;
    int source_row, source_col;
    int row, col;
    int rows, cols;
    float scale;
  };

  struct Step {
    enum Kind {
      kSum,
      kAffine,
      kActivation,
      kLogSoftmax,
      kNormalize,
      kDropout,
      kMask,
      kConvolution,
      kPooling,
      kLstm,
      kPointwise,
      kGlu,
      kLayerNorm,
      kGain,
      kElementDropout,
      kMdlstm,
      kHeightSum
    };

    Kind kind = kSum;
    int output = kNone;
    // All kinds but kSum and kAffine read the whole of one value, which nothing else reads.
    int input = kNone;
    // The terms of a kSum, the spliced input of a kAffine, or the bypass of a kActivation.
    std::vector<Link> links = {};
    int component = kNone;  // Of a kActivation: its ReLU, if it has one.
    int batch_norm = kNone;
    int scratch = kNone;  // A value that lasts from the forward pass to the backward pass.
    int temporary =
        kNone;  // Room for one pass: its data for a forward pass, its gradient for the backward one.
    int64_t products = 0;  // The multiplications by weights in the forward pass of a convolution or an LSTM.
    std::vector<int> heights = {};  // Of the input: one for each sequence of the request.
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
  std::vector<Value> values;
  std::vector<Step> steps;
  std::vector<Action> backward;
  std::vector<Port> inputs, outputs;  // The outputs in the order of the request.
  size_t arena_floats = 0;
};

// Only the frames that the outputs need are computed: batch norm averages over every row that it is given, so
// a spare frame would change the result.
Plan MakePlan(const Network& network, const Request& request);

}  // namespace jebena

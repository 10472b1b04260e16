// A small graph for every op, and for the layers that are made of them, which any device can run.
#pragma once

#include "engine/engine.h"
#include "layers/blocks.h"

namespace jebena {

struct OpCase {
  enum Kind {
    kFrames,  // Runs on chunks too.
    kWholeFrames,
    kImages,
    kTokens,  // Has a second input, of indices, with lengths of its own.
  };

  std::string name;
  // x has 12 columns, and a gradient. So has `tokens`, for that kind.
  std::function<Tensor(const Scope&, const Tensor& x, const Tensor& tokens)> build;
  Kind kind = kFrames;
  std::vector<int> lengths = {13, 8, 8, 3};
};

const std::vector<OpCase>& OpCases();

// A case with seeded parameters and inputs. Its loss is a fixed random combination of the outputs.
class OpTrial {
 public:
  static constexpr int kTokens = 7;
  struct Result {
    Matrix output;
    double loss = 0;
    std::vector<Matrix> gradients;  // By parameter.
  };

  OpTrial(const OpCase& op_case, bool whole_sequences);
  OpTrial(const OpTrial&) = delete;

  // Without `backward` there are no gradients.
  Result Run(Device& device, bool backward = true, size_t arena_limit = SIZE_MAX) const;
  // The worst difference between a slope and its finite difference, as a share of the gradient's norm.
  double GradientError(Device& device);

  std::deque<Parameter> parameters;
  Graph graph;
  Request request;
  // If they are there, the inputs of the last run.
  mutable Matrix features;
  mutable std::vector<int> indices;
};

}  // namespace jebena

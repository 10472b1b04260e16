// A loss on the outputs of a network, with its gradient, and the alignment that it implies.
#pragma once

#include <variant>

#include "device/device.h"
#include "engine/row_layout.h"

namespace jebena {

struct Supervision;
using Labels = std::vector<int>;

// For LF-MMI. The gradient of each frame is scaled by its weight, if there are any.
struct GraphTargets {
  const Supervision* supervision;
  std::span<const float> frame_weights = {};
  std::shared_ptr<const Trellis> trellis = {};  // Of Lfmmi::TrellisOf, if that has been called already.
};

// For CTC and ASG, by sequence. The loss is the weighted sum of the sequences'.
struct LabelTargets {
  std::vector<Labels> labels;
  std::vector<float> weights;
  // For ASG's first updates: the only path that counts as the target's gives each label an equal share of the
  // frames.
  bool evenly = false;
};

using Targets = std::variant<GraphTargets, LabelTargets>;

// Sums over frames, times their weights. The loss is minus the sum of the terms, each with its factor.
struct Score {
  Score& operator+=(const Score& other) {
    return *this = {log_probability + other.log_probability, l2_term + other.l2_term,
                    cross_entropy + other.cross_entropy, frames + other.frames};
  }
  bool is_finite() const { return std::isfinite(log_probability + l2_term + cross_entropy); }

  double log_probability = 0;
  double l2_term = 0;
  double cross_entropy = 0;
  double frames = 0;
};

class Criterion {
 public:
  // One of the network's, on the device. The gradient is set unless it is empty.
  struct Output {
    const RowLayout* layout = nullptr;
    ConstMatrixView scores = {};
    MatrixView gradient = {};
  };
  // On the host. They follow plain SGD, at a rate of their own. The gradient adds up until it is zeroed.
  struct OwnParameters {
    std::span<float> values = {}, gradient = {};
  };

  virtual ~Criterion() = default;

  // The nodes that it reads.
  virtual std::vector<std::string> outputs() const { return {"output"}; }
  virtual OwnParameters own_parameters() { return {}; }

  // The targets must be of its kind. A batch is these three in turn, and the device must synchronise before
  // Finish.
  virtual void Load(Targets targets) = 0;
  virtual void Start(std::span<const Output> outputs) = 0;
  virtual Score Finish() = 0;
  // After Finish, unweighted, if it tells the sequences apart.
  virtual std::span<const double> losses() const { return {}; }
  // After Finish, if it has a label for each frame: the best label of each row of the output.
  virtual std::span<const float> guesses() const { return {}; }

  // For each sequence of the loaded targets, the label of each frame on the best path, by scores on the host.
  // It is empty if there is no path.
  virtual std::vector<Labels> Align(const RowLayout& layout, ConstMatrixView host) const = 0;
};

}  // namespace jebena

// The LF-MMI objective of a minibatch, and its gradient.
#pragma once

#include "chain/example.h"
#include "compute/device.h"

namespace jebena {

struct ChainOptions {
  void Register(Options& options);

  float l2_regularize = 0;
  float out_of_range_regularize = 0.01F;
  float leaky_hmm_coefficient = 1e-5F;
  float xent_regularize = 0;
};

// Sums over frames, times the weight of the supervision.
struct ChainScore {
  ChainScore& operator+=(const ChainScore& other);
  bool is_finite() const { return std::isfinite(log_probability + l2_term + cross_entropy); }

  double log_probability = 0;  // Numerator minus denominator.
  double l2_term = 0;
  double cross_entropy = 0;
  double frames = 0;
};

// Labels are pdf + 1.
DenominatorGraph MakeDenominatorGraph(const Fst& den, int num_pdfs);
// Its arcs read row frame * num_sequences + sequence. Graphs with loops are unrolled in time.
Trellis MakeTrellis(const Supervision& supervision);

class ChainObjective {
 public:
  // A network output, and where its gradient goes. Either may be empty.
  struct Output {
    ConstMatrixView scores;
    MatrixView gradient;
  };

  ChainObjective(Device& device, const Fst& den, int num_pdfs, const ChainOptions& options);

  const DenominatorGraph& denominator() const { return denominator_; }

  // The gradient of each frame is scaled by its weight, if there are any.
  void Load(const Supervision& supervision, std::span<const float> frame_weights);
  // The gradients are those of log_probability + l2_term + xent_regularize * cross_entropy, with a penalty on
  // scores beyond kScoreLimit. The cross-entropy's targets, the numerator posteriors, count as constants.
  ChainScore Evaluate(const Output& chain, const Output& xent);
  // The same without waiting: the score is ready once the device has synchronised.
  void Start(const Output& chain, const Output& xent);
  ChainScore score() const;

 private:
  Device& device_;
  ChainOptions options_;
  DenominatorGraph denominator_;

  Trellis trellis_;
  DeviceMatrix posteriors_, frame_weights_;
  int sequences_ = 0;
  float weight_ = 1;
  struct Sums {
    double frames = 0, numerator = 0, denominator = 0, squares = 0, cross_entropy = 0;
  } sums_;
};

}  // namespace jebena

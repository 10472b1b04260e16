// The LF-MMI objective of a minibatch, and its gradient.
#pragma once

#include "chain/example.h"
#include "criteria/criterion.h"

namespace jebena {

struct ChainOptions {
  void Register(Options& options);

  float l2_regularize = 0;
  float out_of_range_regularize = 0.01F;
  float leaky_hmm_coefficient = 1e-5F;
  float xent_regularize = 0;
};

std::vector<std::string> ChainOutputNames(bool with_xent);
// Labels are pdf + 1.
DenominatorGraph MakeDenominatorGraph(const Fst& den, int num_pdfs);
// Its arcs read row frame * num_sequences + sequence. Graphs with loops are unrolled in time.
Trellis MakeTrellis(const Supervision& supervision);

// The loss is minus (log_probability + l2_term + xent_regularize * cross_entropy), with a penalty on scores
// beyond kScoreLimit. The cross-entropy is that of "output-xent" against the numerator's posteriors, which
// count as constants.
class Lfmmi final : public Criterion {
 public:
  Lfmmi(Device& device, const Fst& den, int num_pdfs, const ChainOptions& options);

  bool has_xent() const { return options_.xent_regularize != 0; }
  const DenominatorGraph& denominator() const { return denominator_; }

  // Any thread may call it.
  std::shared_ptr<const Trellis> TrellisOf(const Supervision& supervision) const;

  std::vector<std::string> outputs() const override { return ChainOutputNames(has_xent()); }
  void Load(Targets targets) override;
  void Start(std::span<const Output> outputs) override;
  Score Finish() override;
  // The labels are pdfs.
  std::vector<Labels> Align(const RowLayout& layout, ConstMatrixView host) const override;

 private:
  void StartNumerator(Output chain, Output xent);

  Device& device_;
  ChainOptions options_;
  DenominatorGraph denominator_;

  std::shared_ptr<const Trellis> trellis_;
  DeviceMatrix posteriors_, frame_weights_;
  int sequences_ = 0;
  float weight_ = 1;
  struct Sums {
    double frames = 0, numerator = 0, denominator = 0, squares = 0, cross_entropy = 0;
  } sums_;
};

}  // namespace jebena

// The components of nnet3 as plain data, with every field that their files hold. What they compute is in
// operations.cc.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/encoding.h"
#include "base/random.h"
#include "matrix/matrix.h"
#include "nnet/sequence_component.h"

namespace jebena {

class ConfigLine;

// Five of Kaldi's types: y(t) = W [x(t + o) for each offset o] + b.
struct Affine {
  enum Kind { kFixed, kPlain, kNaturalGradient, kLinear, kTdnn };

  bool is_trainable() const { return kind != kFixed; }
  int weight_cols() const { return parameters.cols() - (has_bias ? 1 : 0); }

  Kind kind = kPlain;
  Matrix parameters = {};  // [W b]: the bias is the weight of one more input, which is always 1.
  bool has_bias = true;
  std::vector<int> time_offsets = {0};

  float learning_rate = 0.001F;  // Includes the factor.
  float learning_rate_factor = 1;
  float max_change = 0;
  float l2_regularize = 0;
  float orthonormal_constraint = 0;  // The scale that W is held to; below 0, any scale.

  bool natural_gradient = false;
  int rank_in = 20, rank_out = 80;
  int update_period = 4;
  float history = 2000;
  float alpha_in = 4, alpha_out = 4;
};

struct Nonlinearity {
  enum Kind { kRelu, kLogSoftmax };
  static constexpr float kUnsetThreshold = -1000;

  // Takes in the means over `rows` more rows.
  void AddStatistics(double rows, std::span<const float> values, std::span<const float> slopes);

  Kind kind = kRelu;
  int dim = 0;
  double count = 0;
  std::vector<float> mean_value = {}, mean_slope = {};  // Empty before any training.
  // A ReLU whose mean slope is outside the thresholds is pushed back with this strength.
  float self_repair_scale = 0;
  float lower_threshold = kUnsetThreshold, upper_threshold = kUnsetThreshold;
  double dims_repaired = 0, dims_processed = 0;
  // Kaldi's diagnostics, which are only carried along.
  std::vector<float> output_gradient_rms = {};
  double output_gradient_count = 0;
};

struct BatchNorm {
  void AddStatistics(double rows, std::span<const float> means, std::span<const float> variances);

  int dim = 0;
  float epsilon = 1e-3F, target_rms = 1;
  bool test_mode = false;  // Use the stored statistics even in training.
  double count = 0;
  std::vector<float> mean = {}, variance = {};
};

struct Normalize {
  int dim = 0;
  float target_rms = 1;
};

// Kaldi's GeneralDropoutComponent: a sequence has one mask for all its frames, and an image for all its
// pixels.
struct Dropout {
  int dim = 0;
  float proportion = 0.5F;
  bool continuous = false;  // Factors are uniform in [1 - 2p, 1 + 2p], instead of 0 or 1 / (1 - p).
  bool test_mode = false;
  // If this share is positive, the component is SpecAugment's frequency mask instead: it zeroes up to that
  // share of the columns, in up to so many regions.
  float zeroed_limit = 0;
  int regions_limit = 1;
};

// Kaldi's SpecAugmentTimeMaskComponent: zeroes a share of the frames, in runs of up to `longest`.
struct TimeMask {
  int dim = 0;
  float proportion = 0.25F;
  int longest = 10;
  bool test_mode = false;
};

struct NoOp {
  int dim = 0;
};

using Component =
    std::variant<Affine, Nonlinearity, BatchNorm, Normalize, Dropout, NoOp, TimeMask, Convolution, Pooling,
                 Lstm, Pointwise, Glu, LayerNorm, Gain, ElementDropout, BandMask, Mdlstm, HeightSum>;

// Kaldi's name for the type.
std::string TypeName(const Component& component);
// With default fields. Refuses a type that is not supported.
Component ComponentOfType(const std::string& type);
int InputDim(const Component& component);
int OutputDim(const Component& component);
std::span<const int> TimeOffsets(const Component& component);
// Null if it has none. A fixed affine transform has parameters, but is not trainable.
Matrix* ParametersOf(Component& component);
const Matrix* ParametersOf(const Component& component);
bool IsTrainable(const Component& component);
// Null unless it slides a window.
const Sliding* SlidingOf(const Component& component);
// Whether it is one of sequence_component.h.
bool NeedsWholeSequences(const Component& component);
// The settings of such a component, as "name=value" each after a comma.
std::string DescribeSettings(const Component& component);
void CheckComponent(const Component& component);

Component InitComponent(ConfigLine& line, Random random);
Component ReadComponent(Reader& in);
void WriteComponent(Writer& out, Component component);

}  // namespace jebena

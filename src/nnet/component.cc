#include "nnet/component.h"

#include <cmath>
#include <set>

#include "base/overloaded.h"
#include "base/text.h"
#include "nnet/descriptor.h"
#include "nnet/sequence_component_rules.h"

namespace jebena {
namespace {

const std::vector<std::pair<std::string, Component>>& ComponentTypes() {
  static const std::vector<std::pair<std::string, Component>> kTypes = {
      {"FixedAffineComponent", Affine{.kind = Affine::kFixed}},
      {"AffineComponent", Affine{.kind = Affine::kPlain}},
      {"NaturalGradientAffineComponent", Affine{.kind = Affine::kNaturalGradient, .natural_gradient = true}},
      {"LinearComponent", Affine{.kind = Affine::kLinear, .has_bias = false, .natural_gradient = true}},
      {"TdnnComponent", Affine{.kind = Affine::kTdnn, .natural_gradient = true}},
      {"RectifiedLinearComponent", Nonlinearity{.kind = Nonlinearity::kRelu}},
      {"LogSoftmaxComponent", Nonlinearity{.kind = Nonlinearity::kLogSoftmax}},
      {"BatchNormComponent", BatchNorm{}},
      {"NormalizeComponent", Normalize{}},
      {"GeneralDropoutComponent", Dropout{}},
      {"NoOpComponent", NoOp{}},
      {"SpecAugmentTimeMaskComponent", TimeMask{}},
      {Convolution::kType, Convolution{}},
      {Pooling::kType, Pooling{}},
      {Lstm::kType, Lstm{}},
      {Pointwise::kType, Pointwise{}},
      {Glu::kType, Glu{}},
      {LayerNorm::kType, LayerNorm{}},
      {Gain::kType, Gain{}},
      {ElementDropout::kType, ElementDropout{}},
      {BandMask::kType, BandMask{}},
      {Mdlstm::kType, Mdlstm{}},
      {HeightSum::kType, HeightSum{}}};
  return kTypes;
}

int KindOf(const Component& component) {
  return std::visit(
      Overloaded{[](const Affine& c) -> int { return c.kind; },
                 [](const Nonlinearity& c) -> int { return c.kind; }, [](const auto&) { return 0; }},
      component);
}

void Require(bool holds, const char* what) {
  if (!holds) Fail("{}", what);
}

bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
}

void CheckFields(const Affine& c) {
  const std::set<int> offsets(c.time_offsets.begin(), c.time_offsets.end());
  Require(!offsets.empty() && offsets.size() == c.time_offsets.size(),
          "its time offsets are missing or repeat");
  Require(*offsets.begin() >= -kLargestTimeOffset && *offsets.rbegin() <= kLargestTimeOffset,
          "a time offset is too large");
  Require(c.weight_cols() > 0 && c.weight_cols() % offsets.size() == 0,
          "its weights do not fit its time offsets");
  Require(AllFinite(c.parameters.values()), "a parameter is not finite");
  Require(c.learning_rate >= 0 && c.learning_rate_factor >= 0 && c.max_change >= 0 && c.l2_regularize >= 0,
          "its learning rate, max-change and l2-regularize must not be negative");
  Require(c.rank_in > 0 && c.rank_out > 0 && c.update_period > 0 && c.history > 0 && c.alpha_in >= 0 &&
              c.alpha_out >= 0,
          "its natural-gradient settings must be positive");
}

void CheckFields(const Nonlinearity& c) {
  Require(c.mean_value.empty() || c.mean_value.size() == c.dim, "its statistics do not have its dimension");
  Require(c.mean_slope.empty() || c.mean_slope.size() == c.dim, "its statistics do not have its dimension");
}

void CheckFields(const BatchNorm& c) {
  Require(c.mean.size() == c.dim && c.variance.size() == c.dim, "its statistics do not have its dimension");
  Require(AllFinite(c.mean) && AllFinite(c.variance) && c.count >= 0, "its statistics are not finite");
  Require(c.epsilon > 0 && c.target_rms > 0, "epsilon and target-rms must be positive");
}

void CheckFields(const Normalize& c) { Require(c.target_rms > 0, "target-rms must be positive"); }
void CheckFields(const Dropout& c) {
  Require(c.proportion >= 0 && c.proportion < 1, "the dropout proportion must be at least 0, and below 1");
  Require(c.zeroed_limit >= 0 && c.zeroed_limit <= 1 && c.regions_limit > 0 && c.regions_limit <= c.dim,
          "SpecAugment's proportion must be from 0 to 1, and its regions from 1 to the dimension");
}
void CheckFields(const TimeMask& c) {
  Require(
      c.proportion >= 0 && c.proportion < 1 && c.longest > 0 && c.longest <= kLargestTimeOffset,
      "the zeroed proportion must be at least 0 and below 1, and the longest mask from 1 to 10000 frames");
}
void CheckFields(const NoOp&) {}

template <SequenceComponent Type>
void CheckFields(const Type& c) {
  CheckSettings(c);
  if constexpr (HasParameters<Type>) {
    Require(ParameterShape(c) == std::pair(c.parameters.rows(), c.parameters.cols()),
            "its parameters do not fit its settings");
    Require(AllFinite(c.parameters.values()), "a parameter is not finite");
  }
}

void MoveMean(std::vector<float>& mean, std::span<const float> other, double share) {
  if (mean.empty()) mean.resize(other.size());
  for (size_t i = 0; i < other.size(); ++i) mean[i] += static_cast<float>(share * (other[i] - mean[i]));
}

}  // namespace

void Nonlinearity::AddStatistics(double rows, std::span<const float> values, std::span<const float> slopes) {
  if (rows <= 0) return;
  count += rows;
  MoveMean(mean_value, values, rows / count);
  MoveMean(mean_slope, slopes, rows / count);
}

void BatchNorm::AddStatistics(double rows, std::span<const float> means, std::span<const float> variances) {
  if (rows <= 0) return;
  count += rows;
  const double share = rows / count;
  MoveMean(variance, variances, share);
  // The variance of a mixture also has the spread of its means.
  for (int i = 0; i < dim; ++i)
    variance[i] += static_cast<float>(share * (1 - share) * std::pow(means[i] - mean[i], 2));
  MoveMean(mean, means, share);
}

std::string TypeName(const Component& component) {
  const auto type = std::ranges::find_if(ComponentTypes(), [&](const auto& entry) {
    return entry.second.index() == component.index() && KindOf(entry.second) == KindOf(component);
  });
  return type->first;
}

Component ComponentOfType(const std::string& type) {
  for (const auto& [name, prototype] : ComponentTypes()) {
    if (name == type) return prototype;
  }
  Fail("the component type {} is not supported", Excerpt(type));
}

int InputDim(const Component& component) {
  if (const Sliding* sliding = SlidingOf(component)) return sliding->input_height() * sliding->channels;
  return std::visit(
      Overloaded{[](const Affine& c) { return c.weight_cols() / static_cast<int>(c.time_offsets.size()); },
                 [](const Lstm& c) { return c.input_dim; }, [](const Mdlstm& c) { return c.input_dim; },
                 [](const Glu& c) { return 2 * c.dim; }, [&](const auto&) { return OutputDim(component); }},
      component);
}

int OutputDim(const Component& component) {
  return std::visit(
      Overloaded{[](const Affine& c) { return c.parameters.rows(); },
                 [](const Convolution& c) { return c.sliding.output_height() * c.filters; },
                 [](const Pooling& c) { return c.sliding.output_height() * c.sliding.channels; },
                 [](const auto& c) { return c.dim; }},
      component);
}

const Matrix* ParametersOf(const Component& component) {
  const auto find = []<class Type>(const Type& c) -> const Matrix* {
    if constexpr (HasParameters<Type>) return &c.parameters;
    return nullptr;
  };
  return std::visit(find, component);
}

Matrix* ParametersOf(Component& component) {
  return const_cast<Matrix*>(ParametersOf(std::as_const(component)));
}

bool IsTrainable(const Component& component) {
  const auto* affine = std::get_if<Affine>(&component);
  return affine ? affine->is_trainable() : ParametersOf(component) != nullptr;
}

const Sliding* SlidingOf(const Component& component) {
  if (const auto* convolution = std::get_if<Convolution>(&component)) return &convolution->sliding;
  const auto* pooling = std::get_if<Pooling>(&component);
  return pooling ? &pooling->sliding : nullptr;
}

bool NeedsWholeSequences(const Component& component) {
  return std::visit([]<class Type>(const Type&) { return SequenceComponent<Type>; }, component);
}

std::string DescribeSettings(const Component& component) {
  std::string text;
  const auto describe = [&]<class Type>(const Type& c) {
    // Settings lends its fields out for reading and writing alike.
    if constexpr (SequenceComponent<Type>) {
      const_cast<Type&>(c).Settings(
          [&](const char* name, const auto& value) { text += fmt::format(", {}={}", name, value); });
    }
  };
  std::visit(describe, component);
  return text;
}

std::span<const int> TimeOffsets(const Component& component) {
  static constexpr int kNow[] = {0};
  const auto* affine = std::get_if<Affine>(&component);
  return affine ? std::span<const int>(affine->time_offsets) : kNow;
}

void CheckComponent(const Component& component) {
  Require(SlidingOf(component) != nullptr || OutputDim(component) > 0, "its dimension must be positive");
  std::visit([](const auto& c) { CheckFields(c); }, component);
}

}  // namespace jebena

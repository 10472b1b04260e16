// Components in nnet3 files. One description of each type's fields serves both reading and writing.
#include "base/text.h"
#include "matrix/matrix_io.h"
#include "nnet/component.h"
#include "nnet/sequence_component_rules.h"

namespace jebena {
namespace {

class Fields {
 public:
  explicit Fields(Reader& in) : in_(&in) {}
  explicit Fields(Writer& out) : out_(&out) {}

  bool reading() const { return in_ != nullptr; }

  template <class... T>
  void Always(const char* token, T&... values) {
    reading() ? in_->Expect(token) : static_cast<void>(out_->Token(token));
    (Transfer(values), ...);
  }

  // Older files lack the field.
  template <class... T>
  void Newer(const char* token, T&... values) {
    if (!reading() || in_->PeekToken() == token) Always(token, values...);
  }

  // Files leave the field out when it has its usual value.
  template <class T>
  void Unless(const char* token, T& value, std::type_identity_t<T> usual) {
    if (reading() ? in_->PeekToken() == token : value != usual) Always(token, value);
  }

  // A token that stands for true.
  void Flag(const char* token, bool& value) {
    if (reading()) value = in_->Accept(token);
    if (!reading() && value) out_->Token(token);
  }

  // A field that is supported at one value only.
  template <class T>
  void Fixed(const char* token, T supported, bool written) {
    T value = supported;
    if (reading() || written) Newer(token, value);
    if (value != supported) Fail("{} {} is not supported", token, value);
  }

 private:
  void Transfer(int& x) { reading() ? static_cast<void>(x = in_->Int()) : static_cast<void>(out_->Int(x)); }
  void Transfer(float& x) {
    reading() ? static_cast<void>(x = in_->Float()) : static_cast<void>(out_->Float(x));
  }
  void Transfer(double& x) {
    reading() ? static_cast<void>(x = in_->Double()) : static_cast<void>(out_->Double(x));
  }
  void Transfer(bool& x) {
    reading() ? static_cast<void>(x = in_->Bool()) : static_cast<void>(out_->Bool(x));
  }
  void Transfer(std::string& x) {
    reading() ? static_cast<void>(x = in_->Token()) : static_cast<void>(out_->Token(x));
  }
  void Transfer(Matrix& x) { reading() ? static_cast<void>(x = ReadMatrix(*in_)) : WriteMatrix(*out_, x); }
  void Transfer(std::vector<float>& x) {
    reading() ? static_cast<void>(x = ReadVector(*in_)) : WriteVector(*out_, x);
  }
  void Transfer(std::vector<int>& x) {
    reading() ? static_cast<void>(x = in_->IntList()) : static_cast<void>(out_->IntList(x));
  }

  Reader* in_ = nullptr;
  Writer* out_ = nullptr;
};

// Files keep the weights and the bias apart.
void DescribeParameters(Fields& fields, Affine& c) {
  if (c.kind == Affine::kLinear) return fields.Always("<Params>", c.parameters);
  Matrix weights;
  std::vector<float> bias;
  if (!fields.reading()) {
    weights = Matrix(c.parameters.Cols(0, c.weight_cols()));
    for (int r = 0; c.has_bias && r < weights.rows(); ++r) bias.push_back(c.parameters(r, weights.cols()));
  }
  fields.Always("<LinearParams>", weights);
  fields.Always("<BiasParams>", bias);
  if (!fields.reading()) return;
  c.has_bias = c.kind != Affine::kTdnn || !bias.empty();
  if (c.has_bias && bias.size() != weights.rows()) Fail("the bias does not fit the weights");
  c.parameters = Matrix(weights.rows(), weights.cols() + (c.has_bias ? 1 : 0));
  c.parameters.Cols(0, weights.cols()).CopyFrom(weights);
  for (size_t r = 0; r < bias.size(); ++r) c.parameters(static_cast<int>(r), weights.cols()) = bias[r];
}

void Describe(Fields& fields, Affine& c) {
  if (c.is_trainable()) {
    fields.Unless("<LearningRateFactor>", c.learning_rate_factor, 1);
    fields.Fixed("<IsGradient>", false, false);
    fields.Unless("<MaxChange>", c.max_change, 0);
    fields.Unless("<L2Regularize>", c.l2_regularize, 0);
    fields.Always("<LearningRate>", c.learning_rate);
  }
  if (c.kind == Affine::kTdnn) fields.Always("<TimeOffsets>", c.time_offsets);
  DescribeParameters(fields, c);
  switch (c.kind) {
    case Affine::kFixed:
      return;
    case Affine::kPlain:
      fields.Fixed("<IsGradient>", false, false);
      return fields.Unless("<OrthonormalConstraint>", c.orthonormal_constraint, 0);
    case Affine::kTdnn:
      fields.Always("<OrthonormalConstraint>", c.orthonormal_constraint);
      fields.Always("<UseNaturalGradient>", c.natural_gradient);
      fields.Always("<NumSamplesHistory>", c.history);
      fields.Always("<AlphaInOut>", c.alpha_in, c.alpha_out);
      return fields.Always("<RankInOut>", c.rank_in, c.rank_out);
    case Affine::kLinear:
      fields.Unless("<OrthonormalConstraint>", c.orthonormal_constraint, 0);
      fields.Always("<UseNaturalGradient>", c.natural_gradient);
      fields.Always("<RankInOut>", c.rank_in, c.rank_out);
      fields.Always("<Alpha>", c.alpha_in);
      fields.Always("<NumSamplesHistory>", c.history);
      fields.Always("<UpdatePeriod>", c.update_period);
      break;
    case Affine::kNaturalGradient:
      fields.Always("<RankIn>", c.rank_in);
      fields.Always("<RankOut>", c.rank_out);
      fields.Unless("<OrthonormalConstraint>", c.orthonormal_constraint, 0);
      fields.Always("<UpdatePeriod>", c.update_period);
      fields.Always("<NumSamplesHistory>", c.history);
      fields.Always("<Alpha>", c.alpha_in);
      // Models from before 2018 have these.
      float unused = 0;
      fields.Unless("<MaxChangePerSample>", unused, 0);
      fields.Fixed("<IsGradient>", false, false);
      break;
  }
  c.alpha_out = c.alpha_in;
}

void Describe(Fields& fields, Nonlinearity& c) {
  fields.Always("<Dim>", c.dim);
  fields.Fixed("<BlockDim>", c.dim, false);
  fields.Always("<ValueAvg>", c.mean_value);
  fields.Always("<DerivAvg>", c.mean_slope);
  fields.Always("<Count>", c.count);
  fields.Newer("<OderivRms>", c.output_gradient_rms);
  fields.Newer("<OderivCount>", c.output_gradient_count);
  fields.Newer("<NumDimsSelfRepaired>", c.dims_repaired);
  fields.Newer("<NumDimsProcessed>", c.dims_processed);
  fields.Unless("<SelfRepairLowerThreshold>", c.lower_threshold, Nonlinearity::kUnsetThreshold);
  fields.Unless("<SelfRepairUpperThreshold>", c.upper_threshold, Nonlinearity::kUnsetThreshold);
  fields.Unless("<SelfRepairScale>", c.self_repair_scale, 0);
}

void Describe(Fields& fields, BatchNorm& c) {
  fields.Always("<Dim>", c.dim);
  fields.Fixed("<BlockDim>", c.dim, true);
  fields.Always("<Epsilon>", c.epsilon);
  fields.Always("<TargetRms>", c.target_rms);
  fields.Always("<TestMode>", c.test_mode);
  fields.Always("<Count>", c.count);
  fields.Always("<StatsMean>", c.mean);
  fields.Always("<StatsVar>", c.variance);
}

void Describe(Fields& fields, Normalize& c) {
  fields.Unless("<Dim>", c.dim, c.dim);
  fields.Newer("<InputDim>", c.dim);
  fields.Fixed("<BlockDim>", c.dim, false);
  fields.Newer("<TargetRms>", c.target_rms);
  fields.Fixed("<AddLogStddev>", false, true);
}

void Describe(Fields& fields, Dropout& c) {
  fields.Always("<Dim>", c.dim);
  fields.Fixed("<BlockDim>", c.dim, true);
  fields.Fixed("<TimePeriod>", 0, true);
  fields.Always("<DropoutProportion>", c.proportion);
  fields.Unless("<SpecAugmentMaxProportion>", c.zeroed_limit, 0);
  fields.Unless("<SpecAugmentMaxRegions>", c.regions_limit, 1);
  fields.Flag("<TestMode>", c.test_mode);
  fields.Flag("<Continuous>", c.continuous);
}

void Describe(Fields& fields, NoOp& c) {
  fields.Always("<Dim>", c.dim);
  fields.Fixed("<BackpropScale>", 1.0F, true);
}

void Describe(Fields& fields, TimeMask& c) {
  fields.Always("<Dim>", c.dim);
  fields.Always("<ZeroedProportion>", c.proportion);
  fields.Always("<TimeMaskMaxFrames>", c.longest);
  fields.Flag("<TestMode>", c.test_mode);
}

template <SequenceComponent Type>
void Describe(Fields& fields, Type& c) {
  constexpr int kVersion = 1;
  int version = kVersion;
  fields.Always("<Version>", version);
  if (version != kVersion)
    Fail("its format has version {}, and this release reads version {}", version, kVersion);
  c.Settings([&](const char* name, auto& value) { fields.Always(fmt::format("<{}>", name).c_str(), value); });
  if constexpr (HasParameters<Type>) fields.Always("<Params>", c.parameters);
}

}  // namespace

Component ReadComponent(Reader& in) {
  const std::string opening = in.Token();
  if (!opening.starts_with('<') || !opening.ends_with('>'))
    Fail("expected a component, found {}", Excerpt(opening));
  const std::string type = opening.substr(1, opening.size() - 2);
  Component component = ComponentOfType(type);
  Fields fields(in);
  std::visit([&](auto& c) { Describe(fields, c); }, component);
  in.Expect("</" + type + ">");
  return component;
}

void WriteComponent(Writer& out, Component component) {
  const std::string type = TypeName(component);
  out.Token("<" + type + ">");
  Fields fields(out);
  std::visit([&](auto& c) { Describe(fields, c); }, component);
  out.Token("</" + type + ">");
}

}  // namespace jebena

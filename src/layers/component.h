// A layer with what it has learnt, as a model's file holds it.
#pragma once

#include "base/encoding.h"
#include "layers/settings.h"
#include "ops/ops.h"

namespace jebena {

struct Component;
class Fields;

// A row of table.inc. Only the first two members need to be set.
struct ComponentType {
  // Composes ops, and names the parameters that they need.
  using Apply = Tensor (*)(Component& component, const Scope& scope, const Tensor& x);

  Settings settings;
  Apply apply;
  // By default, the setting input-dim, or else dim.
  int (*input_dim)(const Component&) = nullptr;
  // Makes it a kind of layer in xconfig, with its settings as options; or a value of their activation=.
  const char *layer_kind = nullptr, *activation = nullptr;

  // Kaldi's types have config lines, files and descriptions of their own.
  struct Kaldi {
    void (*init)(Component&, ConfigLine&, Random) = nullptr;
    void (*transfer)(Component&, Fields&) = nullptr;
    std::string (*describe)(const Component&) = nullptr;
  } kaldi = {};

  // It acts only as a part of one of Kaldi's LSTMs, and `apply` only gives its shape.
  bool needs_lstm = false;

  const char* name = nullptr;  // That of the row.
};

#define JEBENA_COMPONENT(name) ComponentType name();
#include "layers/table.inc"
#undef JEBENA_COMPONENT

const std::vector<ComponentType>& ComponentTypes();

struct Component {
  // With its usual settings, and nothing else. Refuses a type that is not supported.
  explicit Component(std::string_view type_name);
  // From the "component" line of a config.
  static Component Init(ConfigLine& line, Random random);
  static Component Read(Reader& in);
  void Write(Writer& out) const;

  bool is_kaldis() const { return type->kaldi.transfer != nullptr; }
  bool is_trainable() const {
    return std::ranges::any_of(parameters, [](const Parameter& p) { return !p.fixed; });
  }
  int InputDim() const;
  // Of the blocks of a frame that it treats alike; most have one.
  int BlockDim() const;
  // Of the nonlinearity whose values and slopes it measures.
  int UnitCount() const { return settings.Has("cell-dim") ? settings.Int("cell-dim") : InputDim(); }
  // Whether the two differ in numbers, rates and dropout alone.
  bool IsLike(const Component& other) const;
  // Throws unless its settings are in range and its numbers finite.
  void Check() const;
  // What follows its dimensions in nnet3-info, each "name=value" after a comma.
  std::string Describe() const;

  // Applies it once, which finds its output's dimension, and makes its parameters or, with no `random`,
  // checks them.
  void Complete(Random* random);
  // The graph refers to its parameters and statistics.
  Tensor Apply(const Tensor& x) { return type->apply(*this, Scope(parameters, nullptr), x).Stored(); }

  std::string name;
  const ComponentType* type;
  Settings settings;
  std::deque<Parameter> parameters;
  std::deque<Statistics> statistics;
  int output_dim = 0;
};

// Reads learning-rate, learning-rate-factor, max-change and l2-regularize.
void TakeRules(ConfigLine& line, Parameter::Rules& rules);

}  // namespace jebena

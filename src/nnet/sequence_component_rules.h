// What the code that is common to all components asks of each in sequence_component.h.
#pragma once

#include <utility>

#include "nnet/sequence_component.h"

namespace jebena {

void CheckSettings(const Convolution& c);
void CheckSettings(const Pooling& c);
void CheckSettings(const Lstm& c);
void CheckSettings(const Mdlstm& c);
void CheckSettings(const HeightSum& c);
void CheckSettings(const Pointwise& c);
void CheckSettings(const Glu& c);
void CheckSettings(const LayerNorm& c);
void CheckSettings(const Gain& c);
void CheckSettings(const ElementDropout& c);
void CheckSettings(const BandMask& c);

// Rows and columns, for settings that have been checked.
inline std::pair<int, int> ParameterShape(const Convolution& c) {
  return {c.filters, c.weight_cols() + (c.weight_norm ? 2 : 1)};
}
inline std::pair<int, int> ParameterShape(const Lstm& c) {
  return {Lstm::kGates * c.dim, c.input_dim + 1 + c.dim};
}
inline std::pair<int, int> ParameterShape(const Mdlstm& c) {
  return {DiagonalScan::kDirections * MdlstmPass::kGates * c.dim, c.input_dim + 1 + 2 * c.dim};
}
inline std::pair<int, int> ParameterShape(const Gain& c) { return {2, c.period}; }

// The parameters have their shape, and are zero.
void InitParameters(ConfigLine& line, Convolution& c, Random random);
void InitParameters(ConfigLine& line, Lstm& c, Random random);
void InitParameters(ConfigLine& line, Mdlstm& c, Random random);
void InitParameters(ConfigLine& line, Gain& c, Random random);

template <class Type>
concept HasParameters = requires(Type c) {
  c.parameters;
};

// The settings as a config's line has them. Refuses bad ones.
template <SequenceComponent Type>
std::string ConfigOptions(Type component) {
  CheckSettings(component);
  std::string text;
  component.Settings(
      [&](const char* name, const auto& value) { text += fmt::format(" {}={}", name, value); });
  return text.substr(1);
}

}  // namespace jebena

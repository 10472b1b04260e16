// What Kaldi's types have in common.
#pragma once

#include "layers/component.h"

namespace jebena {

constexpr float kUnsetThreshold = -1000;

// Percentiles, mean and deviation.
std::string Spread(std::vector<float> values);
// Gives the parameter so many weights, and its bias, by param-stddev, param-range, bias-stddev and bias-mean.
void DrawWeights(ConfigLine& line, int rows, int64_t cols, float usual_bias_stddev, Parameter& p,
                 Random random);
void TransferRules(Fields& fields, Parameter::Rules& rules);
// Files keep the weights and the bias apart.
void TransferWeights(Fields& fields, bool may_lack_bias, Parameter& p);
// Its settings, and its first parameter.
std::string DescribeWeights(const Component& c);

}  // namespace jebena

// What Kaldi's types that multiply by a matrix have in common.
#pragma once

#include "layers/component.h"

namespace jebena {

// Gives the parameter so many weights, and its bias, by param-stddev, param-range, bias-stddev and bias-mean.
void DrawWeights(ConfigLine& line, int rows, int64_t cols, float usual_bias_stddev, Parameter& p,
                 Random random);
void TransferRules(Fields& fields, Parameter::Rules& rules);
// Files keep the weights and the bias apart.
void TransferWeights(Fields& fields, bool may_lack_bias, Parameter& p);
// Its settings, and its first parameter.
std::string DescribeWeights(const Component& c);

}  // namespace jebena

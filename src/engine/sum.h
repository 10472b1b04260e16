// The one op that the engine itself uses: the sum of a node's terms, with zeros where none reaches.
#pragma once

#include "engine/op.h"

namespace jebena {

const std::shared_ptr<const Op>& SumOp();

}  // namespace jebena

// A Standardize of whole rows and the Gain behind it, as one op.
#pragma once

#include "engine/op.h"

namespace jebena {

// Null unless `first` is such a Standardize.
std::shared_ptr<const Op> LayerNormFrom(const Op& first);

}  // namespace jebena

#pragma once

#include "bundle/folder.h"

namespace jebena {

// Writes am/final.mdl of a chain or letter bundle again, with its large weights in a byte each.
void NarrowToInt8(BundleWriter& writer);

}  // namespace jebena

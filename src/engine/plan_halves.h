// Which of a plan's matrices are stored in bf16.
#pragma once

#include "engine/plan.h"

namespace jebena {

// Those whose only writer can round them, and all of whose readers would. So no factor of a product changes,
// and neither does anything that is kept in floats, such as a sum of bypasses.
void ChooseHalves(Plan& plan);

}  // namespace jebena

// Curves as inline SVG.
#pragma once

#include "report/html.h"
#include "report/training_record.h"

namespace jebena {

// A figure with axes and a legend, in which curve n has the class "cN"; nothing if no curve has a finite
// point. With `may_take_logs`, values that span more than a factor of ten get a logarithmic axis.
Html Plot(const std::string& title, const std::string& step_name, std::vector<Curve> curves,
          bool may_take_logs);

// Round numbers within a range that is not empty.
std::vector<double> TicksOf(double low, double high, bool logarithmic);

}  // namespace jebena

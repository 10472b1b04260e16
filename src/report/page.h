// The report: one HTML file, which loads nothing and has no script.
#pragma once

#include "report/run_record.h"

namespace jebena {

std::string ReportPage(const RunRecord& run);

}  // namespace jebena

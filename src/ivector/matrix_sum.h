// Sums of stored matrices, such as the global statistics that online normalisation needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

// Each input is a file of one matrix, or a table of many.
DoubleMatrix SumAllMatrices(const std::vector<std::string>& inputs, bool average);

// For each key of the first table, adds the matrices of the tables that have it. The first tables have
// `scales`. Returns the number of keys.
int64_t SumTables(const std::vector<std::string>& tables, std::vector<double> scales, bool average,
                  const std::string& output);

}  // namespace jebena

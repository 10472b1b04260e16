// What 'jebena score' prints.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/imports.h"

namespace jebena {

// The error rates of one or two systems with their intervals, and whether two differ by more than chance.
std::string ScoreSystems(const std::string& references, std::span<const std::string> systems,
                         const ImportOptions& options);

}  // namespace jebena

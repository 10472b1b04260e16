// The order in which a network meets the characters of a line. It goes along the line in the main direction
// of the script, and so meets numbers, and words of the other direction, backwards.
#pragma once

#include <string>
#include <vector>

namespace jebena {

enum class LineOrder {
  kAsLabelled,  // Speech, and scripts that all go from left to right.
  kLeftToRight,
  kRightToLeft,
};

// From the directions of an alphabet's letters.
LineOrder LineOrderOf(const std::vector<std::string>& tokens);
// "none", "ltr" or "rtl".
const char* NameOf(LineOrder order);
LineOrder LineOrderNamed(const std::string& name);

std::vector<std::string> InScanOrder(const std::vector<std::string>& words, LineOrder order);
std::vector<std::string> InReadingOrder(const std::vector<std::string>& words, LineOrder order);

}  // namespace jebena

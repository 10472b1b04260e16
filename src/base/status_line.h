// One line at the foot of a terminal, which is redrawn in place and leaves no trace.
#pragma once

#include <string>

namespace jebena {

// Whether standard error is a terminal that can erase a line, with this process in its foreground.
bool CanShowStatus();
// Cut to the terminal's width. It goes when a log line is written, and when the program ends.
void ShowStatus(std::string_view text);
void EraseStatus();

// "[#####...............]" for 0.25.
std::string Bar(double fraction);

}  // namespace jebena

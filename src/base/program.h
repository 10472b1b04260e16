// The frame around every main.
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "base/options.h"

namespace jebena {

// Runs `body`, which registers and parses its options and then does the work. Returns the exit status:
// 0 if the body returned and standard output took everything; otherwise the error has been logged.
int RunProgram(int argc, char** argv, const char* usage, void (*body)(Options&));

}  // namespace jebena

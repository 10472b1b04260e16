// What sym2int and int2sym share: rewriting chosen fields of each line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/program.h"

namespace jebena {

// Copies the inputs (standard input if there are none) to standard output. `fields` counts from 1 and is like
// "2", "2-", "-3" or "2-4"; empty means all.
void MapFields(std::span<const std::string> inputs, const std::string& fields,
               FunctionRef<std::string(const std::string&)> map);

// RunProgram that also takes "-f 2-" and "--map-oov X", as Kaldi's Perl scripts of those names do.
int RunFieldProgram(int argc, char** argv, const char* usage, void (*body)(Options&));

}  // namespace jebena

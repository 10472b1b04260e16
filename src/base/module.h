// Parts of the product that are loaded when they are first needed, since their libraries are slow to start.
#pragma once

#include <string>

namespace jebena {

// Where libjebena_NAME.so would be: beside our other libraries.
std::string FileOfModule(const std::string& name);
// The module stays loaded.
void* SymbolOfModule(const std::string& name, const char* symbol);

}  // namespace jebena

#include "base/module.h"

#include <dlfcn.h>

#include "base/error.h"

namespace jebena {

std::string FileOfModule(const std::string& name) {
  Dl_info self;
  JEBENA_CHECK(dladdr(reinterpret_cast<void*>(&FileOfModule), &self) != 0);
  const std::string library = self.dli_fname;
  return fmt::format("{}libjebena_{}.so", library.substr(0, library.rfind('/') + 1), name);
}

void* SymbolOfModule(const std::string& name, const char* symbol) {
  void* library = dlopen(FileOfModule(name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = library == nullptr ? nullptr : dlsym(library, symbol);
  if (address == nullptr)
    Fail("the {} module does not load ({}); install its libraries, or build again", name, dlerror());
  return address;
}

}  // namespace jebena

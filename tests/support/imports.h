#pragma once

#include "data/imports.h"

namespace jebena {

// The training set of a corpus. Throws if it has problems.
inline ImportedData ImportData(const std::string& sources, const std::string& format) {
  ImportedData imported = ImportCorpus(sources, {.format = format}).train;
  imported.Check();
  return imported;
}

}  // namespace jebena

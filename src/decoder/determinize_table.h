// Everything that the programs lattice-determinize* share.
#pragma once

#include "base/options.h"

namespace jebena {

struct TableDeterminizer {
  void Register(Options& options);
  void Run(const std::string& rspecifier, const std::string& wspecifier) const;

  float acoustic_scale = 1, beam = 10;
  int max_mem = 50000000, threads = 1;
  bool prunes = true;
};

}  // namespace jebena

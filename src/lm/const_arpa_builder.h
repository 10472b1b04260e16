// Writes the format that const_arpa.h describes.
#pragma once

#include <string>

#include "base/options.h"

namespace jebena {

struct ConstArpaOptions {
  // words.txt. Without it, the words of the ARPA file are numbers already.
  std::string symbol_table;
  int bos_symbol = -1, eos_symbol = -1, unk_symbol = -1;
  double max_oov_rate = 0.95;
  // The longest link that a cell can hold. Only tests lower it.
  int farthest_link = (1 << 30) - 1;

  void Register(Options& options);
};

// Takes 16 bytes of memory for each n-gram, and 8 more for each that is not of the highest order.
void BuildConstArpa(const std::string& arpa, const ConstArpaOptions& options, const std::string& output);

}  // namespace jebena

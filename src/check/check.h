// The work of check-data.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "data/imports.h"

namespace jebena {

struct CheckOptions {
  void Register(Options& options);

  ImportOptions import;
  std::string lexicon, lm;
  double max_oov_rate = 0.5;
  double parameters = 0;
  int sample_frequency = 0;
  bool headers_only = false, skip_bad = false;
  int num_threads = 0;
  std::string usable_folders;
};

struct CheckResult {
  std::string report;
  int64_t errors = 0;
};

// The first source is the training set, and the others are test sets. Bad input does not end the check: it
// becomes an error of the report. Folders are written only if there is none.
CheckResult CheckData(const std::vector<std::string>& sources, const CheckOptions& options);

// The words of an ARPA file, as PlainText spells them, without those for the start and end of a sentence.
IdSet WordsOfArpa(const std::string& name);

}  // namespace jebena

// TextGrids from the alignments of a GMM, or of any other HMM.
#pragma once

#include "base/options.h"

namespace jebena {

struct HmmTextGrids {
  void Register(Options& options);

  // The phones of `lang` must mark their places in words. Returns the utterances that have no alignment.
  std::vector<std::string> Write(const std::string& lang, const std::string& model, const std::string& data,
                                 const std::string& alignments, const std::string& folder) const;

  std::string written_text, language, kind_of_parts = "phones";
  float frame_shift = 0.01F;
};

}  // namespace jebena

// From a training's folder to a model that stands alone.
#pragma once

#include <string>

#include "base/options.h"

namespace jebena {

struct ExportOptions {
  void Register(Options& options);

  std::string format = "jebena";
  bool int8 = false;
  std::string decode, lm_weight, word_score;
  std::string graph, mfcc_config, online_ivector_dir, rescore;  // Of a chain model.
  bool whole_graph = false;                                     // For Vosk.
  std::string lm, lexicon;                                      // Of a letter model.
  int beam = 1;                                                 // Of Whisper.
};

// `source` is the folder of a final.mdl, or a model in such a folder.
void ExportModel(const ExportOptions& options, const std::string& source, const std::string& target);

}  // namespace jebena

// LibriSpeech, laid out as at openslr.org/12: SUBSET/READER/CHAPTER/ holds READER-CHAPTER.trans.txt and a
// recording for each of its lines.
#pragma once

#include <string>

#include "data/data_dir.h"

namespace jebena {

// Each chapter is a speaker: it was recorded in one sitting, so adapting to it gains more than adapting to
// the reader. No audio is opened.
DataDir ReadLibriSpeech(const std::string& subset);

}  // namespace jebena

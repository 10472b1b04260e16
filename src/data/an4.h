// CMU's AN4 corpus, laid out as at github.com/cmusphinx/an4.
#pragma once

#include <string>

#include "data/data_dir.h"

namespace jebena {

// `part` is "train" or "test". The recording an251-fash-b becomes the utterance fash-an251-b of the speaker
// fash.
DataDir ReadAn4(const std::string& corpus, const std::string& part);

}  // namespace jebena

// A data directory through a recogniser.
#pragma once

#include "bundle/recognizer.h"

namespace jebena {

// Tables to write; one that is unnamed is left out.
struct TranscriptTables {
  std::string as_written, spoken_form, languages;
};

// Each utterance gets the words that a file of it would. `language` is for the spoken form's lower case.
void TranscribeData(Recognizer& recognizer, const std::string& folder, const TranscriptTables& tables,
                    const std::string& language);

}  // namespace jebena

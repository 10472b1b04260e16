// From written sentences to transcripts, in any script.
#pragma once

#include <string>

namespace jebena {

// Normal form C, with one plain space for each run of white space between words.
std::string TidyTranscript(const std::string& text);
// Also lower case, and with spaces for punctuation, but for an apostrophe between letters.
std::string SpokenForm(const std::string& sentence);

}  // namespace jebena

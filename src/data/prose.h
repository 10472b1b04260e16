// Sentences from text as people have it: books and articles, wrapped or not, or a sentence on each line.
#pragma once

#include <string>

#include "base/function_ref.h"

namespace jebena {

// A line goes on in the next if it began with a capital, has not ended its sentence, and the next begins in
// lower case. Within such a passage, Unicode's rules divide the sentences.
void ForEachSentence(const std::string& file, FunctionRef<void(const std::string&)> use);

}  // namespace jebena

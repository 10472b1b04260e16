// Recognition with a model that writes letters.
#pragma once

#include "bundle/letter_parts.h"
#include "bundle/recognizer.h"

namespace jebena {

std::unique_ptr<Recognizer> OpenLetterRecognizer(const LetterParts& parts, Device& device);

}  // namespace jebena

// Where a letter model said its words, and how sure it was of them.
#pragma once

#include "bundle/transcript.h"
#include "letters/alphabet.h"
#include "matrix/matrix.h"

namespace jebena {

// Finds the best path through the raw scores that spells the words. A word lasts from the first frame of its
// letters to the last, and has the confidence of its least certain letter: the highest probability that one
// of the letter's frames gives it, with ASG after the label before. Words that the frames cannot hold, as
// the alphabet spells them, are spread evenly and have confidence 0.
std::vector<RecognizedWord> PlaceWords(const std::vector<std::string>& words, const Alphabet& alphabet,
                                       ConstMatrixView scores, ConstMatrixView transitions);

}  // namespace jebena

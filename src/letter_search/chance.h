// Whether a model has learnt anything. An error rate cannot tell: a first model of a hard corpus gets nine
// words in ten wrong, and is on its way. But what it hears in a clip is more like that clip's transcript than
// like the others of the same length, and what a model hears after learning from unrelated transcripts is
// not.
#pragma once

#include "decoder/word_errors.h"

namespace jebena {

struct Likeness {
  // Whether, with some certainty, the share is nearer to chance than to 1.
  bool IsChance() const;

  // Of the comparisons that a clip's own transcript wins, with ties as half. Chance is 0.5.
  double share = 0.5;
  double standard_error = 1;
  int utterances = 0;
};

Likeness CompareWithOtherTranscripts(const Transcripts& references, const Transcripts& hypotheses);

}  // namespace jebena

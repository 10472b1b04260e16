#include "decoder/word_errors.h"

#include "base/text.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(WordErrors, CountsEachKindOfEdit) {
  WordErrors errors;
  errors.Add(SplitWords("a b c d e"), SplitWords("a x c e f"));
  errors.Add(SplitWords("a b"), {});
  errors.Add({}, SplitWords("z"));
  errors.Add(SplitWords("a"), SplitWords("a"));
  EXPECT_EQ(errors.Report(),
            "%WER 75.00 [ 6 / 8, 2 ins, 3 del, 1 sub ]\n%SER 75.00 [ 3 / 4 ]\nScored 4 sentences, 0 not "
            "present in hyp.\n");
  EXPECT_REFUSED(WordErrors().Headline(), "no reference words");
}

}  // namespace
}  // namespace jebena

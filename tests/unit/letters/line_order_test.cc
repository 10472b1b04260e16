#include "letters/line_order.h"

#include "base/text.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(LineOrder, NumbersAndLatinAreMetBackwardsAndComeBack) {
  const std::vector<std::string> line = SplitWords("שנת 1948, או of 12 בָּא.");
  const std::vector<std::string> scanned = InScanOrder(line, LineOrder::kRightToLeft);
  EXPECT_EQ(Join(scanned, " "), "שנת 8491, או 21 fo בָּא.");
  EXPECT_EQ(InReadingOrder(scanned, LineOrder::kRightToLeft), line);
  EXPECT_EQ(InScanOrder({"the", "אב", "גד", "end"}, LineOrder::kLeftToRight), SplitWords("the דג בא end"));
}

TEST(LineOrder, FollowsTheAlphabet) {
  EXPECT_EQ(LineOrderOf({" ", "a", "1"}), LineOrder::kAsLabelled);
  EXPECT_EQ(LineOrderOf({" ", "ب", "a", "A", "1", "2"}), LineOrder::kRightToLeft);
  EXPECT_EQ(LineOrderOf({"א", "a", "b", "c", "d"}), LineOrder::kLeftToRight);
}

}  // namespace
}  // namespace jebena

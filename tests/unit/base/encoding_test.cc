#include "base/encoding.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Encoding, ElementsSurviveBothForms) {
  for (const bool binary : {true, false}) {
    std::stringbuf bytes;
    const std::vector<int> list = {3, -1, 32};
    Writer(&bytes, binary)
        .Token("<A>")
        .Int(32)
        .Float(0.25F)
        .Double(-2)
        .Bool(true)
        .IntList(list)
        .Unsigned(~0U)
        .Token("<B>");
    Reader in(&bytes, binary);
    EXPECT_FALSE(in.Accept("<B>"));
    in.Expect("<A>");
    EXPECT_EQ(in.Int(), 32);
    EXPECT_EQ(in.Double(), 0.25);
    EXPECT_EQ(in.Float(), -2);
    EXPECT_TRUE(in.Bool());
    EXPECT_EQ(in.IntList(), list);
    EXPECT_EQ(in.Unsigned(), ~0U);
    EXPECT_REFUSED(in.Expect("<C>"), "expected <C>, found '<B>'");
  }
}

TEST(Encoding, AFalseCountIsNotAllocated) {
  std::stringbuf bytes("12345678");
  EXPECT_REFUSED(Reader(&bytes, true).RawArray<double>(uint64_t{1} << 50), "ends too early");
}

}  // namespace
}  // namespace jebena

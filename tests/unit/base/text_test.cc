#include "base/text.h"
#include "base/files.h"
#include "base/progress.h"
#include "support/support.h"

namespace jebena {
namespace {

using ::testing::ElementsAre;

TEST(Text, SplitsWordsAndFields) {
  EXPECT_THAT(SplitWords(" a\tb \r\n c "), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Split("a,,b,", ","), ElementsAre("a", "", "b", ""));
  EXPECT_TRUE(Split("", ",").empty());
  EXPECT_THAT(SplitFirstWord(" key  a b "), ::testing::Pair("key", "a b"));
}

TEST(Text, NumbersMustFillTheText) {
  EXPECT_EQ(Parse<int>("+12"), 12);
  EXPECT_EQ(Parse<float>("1e-60"), 0);
  EXPECT_THAT(ParseIntList("1:2, 3"), ElementsAre(1, 2, 3));
  for (const char* bad : {"", "1.5", "12x", "+-1", "3000000000"})
    EXPECT_REFUSED(Parse<int>(bad), "an integer");
  EXPECT_REFUSED(Parse<double>("0,5"), "a number");
  EXPECT_FALSE(ParseBool("False"));
  EXPECT_REFUSED(ParseBool("yes"), "true or false");
}

TEST(Text, TheShellUndoesShellQuote) {
  constexpr std::string_view kAlphabet = "ab '\"\\$`|&;<>(){}*?#~!\n\xc3\xa9";
  Random random(1, "quote");
  std::string command = "printf '%s/'", expected;
  for (int trial = 0; trial < 300; ++trial) {
    std::string word;
    for (int left = random.Below(6); left > 0; --left) word += kAlphabet[random.Below(kAlphabet.size())];
    command += " " + ShellQuote(word);
    expected += word + "/";
  }
  EXPECT_EQ(ReadFile(command + " |"), expected);
}

TEST(Text, MessagesStayShortAndPrintable) {
  EXPECT_EQ(Excerpt(std::string("a\0\n", 3)), "'a\\x00\\x0a'");
  EXPECT_LT(Excerpt(std::string(1000, 'x')).size(), 70);
  EXPECT_EQ(FormatDuration(185), "3m05s");
  EXPECT_EQ(FormatDuration(7800), "2h10m");
}

}  // namespace
}  // namespace jebena

#include "base/lines.h"
#include "base/files.h"
#include "support/support.h"

namespace jebena {
namespace {

std::string LinesOf(const std::string& name) {
  std::string all;
  ForEachLine(name, [&](const std::string& line) { all += line + "|"; });
  return all;
}

TEST(Lines, EveryWayOfSavingGivesTheSameLines) {
  using std::string_literals::operator""s;
  const ScratchFolder folder;
  for (const std::string& bytes :
       {"a é\nb\n"s, "a é\r\nb"s, "a é\rb\r"s, "\n a é\t\n\n\nb\n"s, "\xef\xbb\xbf"s + "a é\nb\n",
        "\xff\xfe"s + "a\0 \0\xe9\0\n\0b\0"s, "\xfe\xff\0a\0 \0\xe9\0\n\0b"s}) {
    const std::string path = folder.Put("text", bytes);
    EXPECT_EQ(LinesOf(path), "a é|b|") << bytes;
  }
  EXPECT_EQ(LinesOf("printf 'a é\\nb\\n' | gzip |"), "a é|b|");
}

TEST(Lines, WordsLoseWhatPastingAdded) {
  const ScratchFolder folder;
  std::string all;
  ForEachLineOfWords(folder.Put("text", "\u200ecafe\u0301\u00a0no\u00adir\u3000\n\u00a0\nb\u200bc\n"),
                     [&](const std::string& line) { all += line + "|"; });
  EXPECT_EQ(all, "caf\u00e9 noir|b c|");
  EXPECT_EQ(LinesOf(folder.Put("paths", "cafe\u0301\u202fAM.wav")), "cafe\u0301\u202fAM.wav|");
}

TEST(Lines, FaultsNameTheirPlace) {
  const ScratchFolder folder;
  EXPECT_REFUSED(LinesOf(folder.Put("text", "a\n\ncaf\xe9\n")),
                 "text, line 3: this is not UTF-8 text (it may be Latin-1");
  EXPECT_REFUSED(ForEachLine(folder.Put("text", "\nb\n"), [](const std::string&) { Fail("no"); }),
                 "line 2: no");
  EXPECT_REFUSED(LinesOf(folder.Put("cut.gz", ReadFile("seq 5000 | gzip |").substr(0, 2000))), "cut short");
  EXPECT_REFUSED(LinesOf(folder.path()), "is a folder");
  EXPECT_REFUSED(LinesOf("/dev/zero"), "line 1: it is longer than the limit");
}

TEST(Lines, TheUnfinishedLineOfAFailingCommandIsNotUsed) {
  std::string seen;
  const auto keep = [&](const std::string& line) { seen += line; };
  EXPECT_REFUSED(ForEachLine("(printf 'a\\nhalf'; exit 3) |", keep), "status 3");
  EXPECT_EQ(seen, "a");
}

}  // namespace
}  // namespace jebena

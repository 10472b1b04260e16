#include "jobs/logged_command.h"

#include "base/files.h"
#include "base/text.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(LoggedCommand, SplitsWhatWasQuoted) {
  constexpr std::string_view kCharacters = "a '\"\\$|\t";
  Random random(1, "words");
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> words(random.Below(4));
    std::string line;
    for (std::string& word : words) {
      for (int n = random.Below(5); n > 0; --n) word += kCharacters[random.Below(kCharacters.size())];
      line += " " + ShellQuote(word);
    }
    EXPECT_EQ(SplitShellWords(line), words) << line;
  }
}

TEST(LoggedCommand, FindsItsFilesAfterTheWorkHasMoved) {
  const ScratchFolder folder;
  MakeFolder(folder / "exp/a/log");
  const std::string log = folder.Put("exp/a/log/1.log", "# run --x=0\nrun --x=1 '--x=my lm' /gone/exp/a\n");
  const auto command = LoggedCommand::Find(log, "run");
  ASSERT_TRUE(command && !LoggedCommand::Find(log, "ru"));
  EXPECT_EQ(command->Locate(command->arguments.at(0)), folder / "exp/a");
  EXPECT_REFUSED(command->Locate(command->Option("x")), "my lm, which");
}

}  // namespace
}  // namespace jebena

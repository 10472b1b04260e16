#include "jobs/console.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(LoggedProgress, IsFoundAmongOtherLines) {
  EXPECT_EQ(LoggedProgress::Parse("LOG (x[1]) 12 of 48 examples; 35s left").value().fraction, 0.25);
  EXPECT_EQ(LoggedProgress::Parse("LOG (x[1]) 70 utterances in 10s").value().text, "70 utterances in 10s");
  EXPECT_FALSE(LoggedProgress::Parse("LOG (x[1]) 3 of 9 utterances failed"));
  EXPECT_FALSE(LoggedProgress::Parse("LOG (x[1]) "));
}

TEST(Progress, DrawsABarOnATerminalAndErasesItForALogLine) {
  const FileDescriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_EQ(unlockpt(terminal.number()), 0);
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    dup2(open(ptsname(terminal.number()), O_RDWR), STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    Progress progress("steps", 4);
    usleep(1'050'000);
    progress.Advance();
    Log("news");
    _exit(0);
  }
  std::string shown;
  for (char c = 0; read(terminal.number(), &c, 1) == 1;) shown += c;
  waitpid(child, nullptr, 0);
  EXPECT_THAT(shown, ::testing::HasSubstr("[#####...............] 1 of 4 steps; "));
  EXPECT_THAT(shown, ::testing::HasSubstr(" left\r\r\033[KLOG"));
}

}  // namespace
}  // namespace jebena

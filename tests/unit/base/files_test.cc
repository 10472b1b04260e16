#include <filesystem>

#include "base/files.h"
#include "base/shell.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Files, OffsetsAndCommands) {
  const ScratchFolder folder;
  const std::string path = folder.Put("a b", "0123456789");
  EXPECT_EQ(ReadFile(path + ":7"), "789");
  WriteFile("| gzip > '" + folder / "c d.gz'", "text");
  EXPECT_EQ(ReadFile("gunzip -c '" + folder / "c d.gz' |"), "text");
  EXPECT_REFUSED(ReadFile("ark:" + path), "names a table");
  EXPECT_REFUSED(ReadFile(folder / "absent"), "No such file");
}

TEST(Files, AnyStageOfAPipelineFailsIt) {
  EXPECT_REFUSED(ReadFile("false | cat | cat |"), "'false' ended with status 1");
  EXPECT_REFUSED(ReadFile("echo a | sh -c 'kill -9 $$' | cat |"), "Killed");
  EXPECT_REFUSED(WriteFile("| (cat; exit 4) | cat > /dev/null", "x"), "status 4");
  EXPECT_REFUSED(ReadFile("cd /; false | cat |"), "status 1");
  EXPECT_EQ(ReadFile("yes | head -n 1 |"), "y\n");
}

TEST(Files, StagesAreFoundOutsideQuotesOnly) {
  EXPECT_THAT(PipelineStages("a 'b | c' 2>&1 | (d | e) | f \\| g"),
              ::testing::ElementsAre("a 'b | c' 2>&1", "(d | e)", "f \\| g"));
  EXPECT_TRUE(PipelineStages("a | b || c").empty());
}

TEST(Files, AnOutputAppearsWholeOrNotAtAll) {
  const ScratchFolder folder;
  const std::string path = folder.Put("file", "old");
  for (const std::string& name : {path, "| cat > " + path}) {
    Output output(name);
    output.Write(std::string(200000, 'x'));
    EXPECT_EQ(ReadFile(path), "old");
  }
  EXPECT_REFUSED(WriteFile("| (cat; false) > " + path, "new"), "status 1");
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(ReadFile("ls -A " + folder.path() + " |"), "file\n");
}

TEST(Files, LinksAreWrittenThrough) {
  const ScratchFolder folder;
  const std::string target = folder.Put("target", "old");
  std::filesystem::create_symlink("target", folder / "link");
  WriteFile(folder / "link", "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_EQ(ReadFile(target), "new");
}

}  // namespace
}  // namespace jebena

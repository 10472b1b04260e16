#include "base/options.h"
#include "support/support.h"

namespace jebena {
namespace {

struct ParsedLine {
  explicit ParsedLine(std::vector<std::string> words) {
    words.insert(words.begin(), "--print-args=false");
    Options options("usage", std::move(words));
    options.Add("num-jobs", &jobs, "");
    options.Add("beam", &beam, "");
    options.Add("fast", &fast, "");
    options.AddFixed("momentum", "0");
    options.AddIgnored("read-cache");
    arguments = options.Parse(1, 2);
  }

  int jobs = 1;
  float beam = 10;
  bool fast = false;
  std::vector<std::string> arguments;
};

TEST(Options, SetsTargetsAndPadsArguments) {
  const ParsedLine line({"--num_jobs=3", "--fast", "--momentum=0.0", "--read-cache=x", "a"});
  EXPECT_EQ(line.jobs, 3);
  EXPECT_EQ(line.beam, 10);
  EXPECT_TRUE(line.fast);
  EXPECT_THAT(line.arguments, ::testing::ElementsAre("a", ""));
}

TEST(Options, TheCommandLineOverridesAFile) {
  const ScratchFolder folder;
  const std::string config = folder.Put("conf", "# Settings\r\n--beam=2.5  # wide\r\n--num-jobs=7");
  const ParsedLine line({"--num-jobs=2", "--config=" + config, "a"});
  EXPECT_EQ(line.jobs, 2);
  EXPECT_EQ(line.beam, 2.5);
  EXPECT_REFUSED(ParsedLine({"--config=" + folder.Put("bad", "\n--bean=1"), "a"}),
                 "line 2: the option --bean");
}

TEST(Options, NothingIsDroppedInSilence) {
  EXPECT_REFUSED(ParsedLine({"--slow", "a"}), "--slow is not supported");
  EXPECT_REFUSED(ParsedLine({"--momentum=0.9", "a"}), "--momentum: only");
  EXPECT_REFUSED(ParsedLine({"--num-jobs=1.5", "a"}), "an integer");
  EXPECT_REFUSED(ParsedLine({"--beam=nan", "a"}), "a number");
  EXPECT_REFUSED(ParsedLine({"--beam", "3", "a"}), "--beam=VALUE");
  EXPECT_REFUSED(ParsedLine({"a", "--fast"}), "before the arguments");
  EXPECT_REFUSED(ParsedLine({"a", "b", "c"}), "wrong number");
}

}  // namespace
}  // namespace jebena

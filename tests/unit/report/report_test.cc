#include "base/files.h"
#include "report/findings.h"
#include "report/page.h"
#include "report/plot.h"
#include "report/status.h"
#include "support/support.h"

namespace jebena {
namespace {

using ::testing::ElementsAre, ::testing::HasSubstr, ::testing::IsEmpty;

// Forty steps, with noise of up to a fifth.
Curve NoisyCurve(double (*value)(double step), int seed) {
  Random random(seed, "noise");
  Curve curve{"dev"};
  for (int step = 1; step <= 40; ++step) curve.Add(step, value(step) * (0.8 + 0.4 * random.Uniform()));
  return curve;
}

std::vector<std::string> Headlines(const TrainingRecord& training) {
  std::vector<std::string> headlines;
  for (const Finding& finding : FindingsOf(training, "it")) headlines.push_back(finding.headline);
  return headlines;
}

TEST(Findings, TellOverfittingAndDivergenceFromNoise) {
  const auto falling = [](double step) { return 10 / step; };
  const auto turning = [](double step) { return 10 / step + step * step / 400; };
  for (int seed = 0; seed < 20; ++seed) {
    TrainingRecord training{.folder = "", .loss = NoisyCurve(falling, seed)};
    training.held_out_losses = {NoisyCurve([](double step) { return 1 + 10 / step; }, seed + 100)};
    EXPECT_THAT(Headlines(training), IsEmpty());
    training.held_out_losses = {NoisyCurve(turning, seed + 100)};
    EXPECT_THAT(Headlines(training), ElementsAre("it overfits"));
    training.loss = NoisyCurve([](double step) { return step < 30 ? 10 / step : 9; }, seed);
    EXPECT_THAT(Headlines(training), ElementsAre("it diverges"));
  }
  TrainingRecord training{
      .folder = "", .loss = NoisyCurve(falling, 0), .seconds = 100, .seconds_waiting = 10};
  EXPECT_THAT(Headlines(training), IsEmpty());
  training.seconds_waiting = 40;
  training.loss.Add(41, NAN);
  EXPECT_THAT(Headlines(training), ElementsAre("it diverges", "it waits for data"));
}

TEST(Plot, TicksAreRoundAndInside) {
  EXPECT_THAT(TicksOf(0, 63, false), ElementsAre(0, 20, 40, 60));
  EXPECT_THAT(TicksOf(0.7, 30, true), ElementsAre(1, 2, 5, 10, 20));
  EXPECT_THAT(TicksOf(0.7, 3000, true), ElementsAre(1, 10, 100, 1000));
  EXPECT_TRUE(Plot("", "", {{"", {{1, NAN}}}}, true).empty());
  EXPECT_THAT(Plot("", "", {{"", {{1, 0}, {2, INFINITY}}}}, true).markup(), Not(HasSubstr("nan")));
}

TEST(Html, EscapesTextButNotMarkup) {
  EXPECT_EQ(Html("<p>{}{}{:.1f}</p>", Html("<br>"), "<a b='&'>\"{}", 0.25 + 1).markup(),
            "<p><br>&#60;a b=&#39;&#38;&#39;&#62;&#34;{}1.2</p>");
}

// A chain training of four iterations, of which two are done, and one by epochs that went back to a
// checkpoint.
std::map<std::string, std::string> RunFiles() {
  const std::string job = "# train\nLOG (x) Overall average objective function for 'output' is ";
  const std::string end =
      " over 9 frames.\nLOG (x) Waited for examples for 3 of 4 seconds\n"
      "# Resources: cpu=2s peak-memory=7M\n# Ended (code 0) at noon, elapsed time 4 seconds\n";
  const auto line = [](int update, double loss) {
    return fmt::format(
        "epoch: 1 | lr: 0.1 | bch(ms): 10 | smp(ms): 1 | loss: {} | train-TER: 5 | updates: {}/90 | "
        "left: 01:00:05\n",
        loss, update);
  };
  return {
      {"exp/.stages/journal",
       "jebena-journal 1\n1 run\n2 begin 15 training\n12 stop\n20 run\n"
       "21 begin 15 training\n26 stop\n"},
      {"exp/chain/schedule",
       "0 0.2 1 1 1 8 false 1:0 2:0\n1 0.1 1 1 1 8 false 1:0\n2 0.1 1 1 1 8 true 1:0\n"},
      {"exp/chain/progress", "2\n"},
      {"exp/chain/log/train.0.1.log", job + "-0.5" + end},
      {"exp/chain/log/train.0.2.log", job + "-0.25" + end},
      {"exp/chain/log/train.1.1.log", job + "-0.125 + -0.1 = -0.225" + end},
      {"exp/chain/log/train.2.1.log",
       "# train\nWARNING (b[1]) No path for yes\nWARNING (b[1]) No path for no\n"
       "WARNING (b[1]) No path for u-7\nWARNING (a[1]) Skipping 'u one' of 3\nWARNING (a[1]) Skipping 'two' "
       "of 41\nWARNING (a[1]) "
       "Other\n"
       "ERROR (a[1]) 5 minibatches in a row were not finite\n# Ended (code 1) at noon, elapsed time 1 "
       "seconds\n"},
      {"exp/letters/log/history.log", line(10, 4) + line(20, 3) + line(30, 2) + line(20, 1) +
                                          "Validation after 20 updates: a loss 2, TER 7; b loss 3, TER 8\n"}};
}

void PutFiles(const ScratchFolder& folder, const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    MakeFolder(folder / name.substr(0, name.rfind('/')));
    folder.Put(name, text);
  }
}

TEST(RunRecord, ReadsStagesCurvesAndJobs) {
  const ScratchFolder folder;
  PutFiles(folder, RunFiles());
  const RunRecord chain = RunRecord::Read(folder / "exp/chain/"), all = RunRecord::Read(folder.path());
  EXPECT_EQ(all.journal.stages.at(0).seconds, 15);
  ASSERT_EQ(chain.trainings.size(), 1);
  const auto& points = chain.trainings[0].loss.points;
  EXPECT_TRUE(points.size() == 2 && points[0].value == 0.375 && points[1].value == 0.125);
  EXPECT_THAT(
      FormatStatus(chain),
      AllOf(HasSubstr("stopped in stage 15 (training)"), HasSubstr("exp/chain: iteration 2 of 3"),
            HasSubstr("Failed jobs (1)"), HasSubstr("2 a: Skipping 'u one'"), HasSubstr("1 a: Other"),
            HasSubstr("3 b: No path for"), HasSubstr("exp/chain diverges"), HasSubstr("75% of its time")));
  EXPECT_THAT(FormatStatus(all), HasSubstr("update 20 of 90, 1h00m left\n    loss 1; a 2; b 3"));
  EXPECT_EQ(TrainingRecord::Read(folder / "exp/letters")->loss.points.size(), 2);
}

TEST(RunRecord, SurvivesDamagedLogs) {
  const ScratchFolder folder;
  Random random(1, "damage");
  for (int trial = 0; trial < 50; ++trial) {
    auto files = RunFiles();
    for (auto& [name, text] : files) {
      const size_t kept = name.ends_with("journal") ? text.find('\n') + 1 : 0;
      const size_t place = kept + random.Below(text.size() - kept);
      const char* damage[] = {"", "\n", "nan", "e308", "-", "\xff", ":"};
      text.replace(place, random.Below(trial % 2 == 0 ? 3 : 200), damage[random.Below(std::size(damage))]);
    }
    PutFiles(folder, files);
    const RunRecord run = RunRecord::Read(folder.path());
    EXPECT_THAT(FormatStatus(run), HasSubstr(folder.path()));
    EXPECT_TRUE(ReportPage(run).ends_with("</html>\n"));
  }
}

}  // namespace
}  // namespace jebena

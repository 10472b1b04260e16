#include "base/files.h"
#include "data/editing.h"
#include "data/selection.h"
#include "support/support.h"

namespace jebena {
namespace {

using ::testing::ElementsAre;

// Ids that do not sort as their speakers do, in files as careless as people leave them.
class DataDirs : public ::testing::Test {
 protected:
  DataDirs() {
    folder_.Put("utt2spk", "u4 ann\r\nu1 bob\r\n\r\nu2\tann\r\nu3 bob\r\nu1 bob");
    folder_.Put("text", "\xef\xbb\xbfu1  a\tb\nu2\nu3 c\nu4 d\n");
    folder_.Put("segments", "u1 r1 0 1.1\nu2 r1 1.1 -1\nu3 r2 0 1\nu4 r2 1 2\n");
    folder_.Put("wav.scp", "r1 my  file.wav\nr2 cat r2.wav |\n");
    folder_.Put("utt2num_frames", "u1 100\nu2 9\nu3 20\nu4 20\n");
    folder_.Put("cmvn.scp", "ann a:1\nbob b:2\n");
  }
  DataDir Read() const { return DataDir::Read(folder_.path()); }

  ScratchFolder folder_;
};

TEST_F(DataDirs, AreWrittenInOneForm) {
  Read().Write(folder_ / "copy");
  EXPECT_EQ(ReadFile(folder_ / "copy/text"), "u1 a b\nu2\nu3 c\nu4 d\n");
  EXPECT_EQ(ReadFile(folder_ / "copy/spk2utt"), "ann u2 u4\nbob u1 u3\n");
  EXPECT_EQ(ReadFile(folder_ / "copy/wav.scp"), "r1 my  file.wav\nr2 cat r2.wav |\n");
  WithoutComputedFiles(Read()).Write(folder_ / "copy");
  EXPECT_FALSE(FileExists(folder_ / "copy/cmvn.scp"));
}

TEST_F(DataDirs, FaultsAreNamed) {
  folder_.Put("text", "u1 a\nu5 b\nu1 c\n");
  EXPECT_REFUSED(Read(), "line 3: one id has two values; remove or rename one of these:\n  u1 a\n  u1 c");
  folder_.Put("text", "u1 a\nu5 b\n");
  EXPECT_REFUSED(Read(), "utterances that text lacks: 3 ('u2', ...)\n  unknown utterances in text: 1 ('u5')");
  folder_.Put("segments", "u1 r1 2 1\n");
  EXPECT_REFUSED(Read(), "segments, line 1: a segment cannot run from 2 to 1");
}

TEST_F(DataDirs, SpeakersAreOptional) {
  folder_.Put("bare/wav.scp", "x x.wav\ny y.wav\n");
  EXPECT_EQ(DataDir::Read(folder_ / "bare").utt2spk(), (KeyedLines{{"x", "x"}, {"y", "y"}}));
  folder_.Put("bare/spk2utt", "s x y\n");
  EXPECT_EQ(DataDir::Read(folder_ / "bare").utt2spk(), (KeyedLines{{"x", "s"}, {"y", "s"}}));
}

TEST_F(DataDirs, SplitsAreContiguousCompleteAndRecombine) {
  const DataDir data = Read();
  for (int count = 1; count <= 4; ++count) {
    std::vector<DataDir> parts;
    std::string joined;
    for (const IdSet& range : SplitUtterances(data, count)) {
      parts.push_back(data.Subset(range));
      parts.back().Check("a part");
      joined += FormatKeyedLines(parts.back().utt2spk());
    }
    EXPECT_EQ(joined, FormatKeyedLines(data.utt2spk()));
    EXPECT_EQ(Combine(parts).files, data.files);
  }
  EXPECT_REFUSED(SplitUtterances(data, 5), "--nj from 1 to 4");
}

TEST_F(DataDirs, SubsetsFollowTheirRules) {
  const DataDir data = Read();
  EXPECT_THAT(ChooseUtterances(data, "shortest", 2), ElementsAre("u2", "u3"));
  EXPECT_THAT(ChooseUtterances(data, "last", 1), ElementsAre("u4"));
  EXPECT_THAT(ChooseUtterances(data, "spread", 2), ElementsAre("u2", "u4"));
  EXPECT_THAT(ChooseUtterances(data, "per-spk", 1), ElementsAre("u3", "u4"));
  EXPECT_THAT(ChooseUtterances(data, "speakers", 1),
              ::testing::AnyOf(ElementsAre("u1", "u3"), ElementsAre("u2", "u4")));
  EXPECT_EQ(ChooseUtterances(data, "first", 500).size(), 4);
  EXPECT_THAT(ListedUtterances(data, folder_.Put("list", "bob m\n"), KeyKind::kSpeaker),
              ElementsAre("u1", "u3"));
}

TEST_F(DataDirs, SpeedScalesTimesAndRemembersTheOriginal) {
  const DataDir both = Combine({PerturbSpeed(Read(), 1.1), PerturbSpeed(Read(), 1)});
  both.Check("both");
  EXPECT_EQ(both.files.at("segments").at("sp1.1-u2"), "sp1.1-r1 1.0000 -1");
  EXPECT_EQ(both.utt2spk().at("sp1.1-u2"), "sp1.1-ann");
  EXPECT_EQ(both.files.at("utt2uniq").at("sp1.1-u2"), "u2");
  EXPECT_EQ(both.files.at("utt2uniq").at("u2"), "u2");
  EXPECT_FALSE(both.Has("utt2num_frames"));
}

TEST_F(DataDirs, AVolumeDependsOnTheRecordingAndSeedAlone) {
  const auto place = [](const DataDir& data, int seed) {
    return PerturbVolume(data, 0.5, 2, seed).files.at("wav.scp").at("r2");
  };
  const DataDir data = Read();
  EXPECT_EQ(place(data.Subset({"u4"}), 1), place(data, 1));
  EXPECT_EQ(place(PerturbVolume(data, 0.5, 2, 7), 1), place(data, 1));
  EXPECT_NE(place(data, 2), place(data, 1));
}

TEST_F(DataDirs, CombiningRefusesOneIdWithTwoMeanings) {
  DataDir other = Read();
  other.files["text"]["u3"] = "else";
  EXPECT_REFUSED(Combine({Read(), other}), "in text, 'u3' is both");
  EXPECT_EQ(Combine({Read(), WithPrefixes(other, "x-", "x-")}).size(), 8);
}

TEST_F(DataDirs, FixingNeverLosesTheOriginal) {
  folder_.Put("text", "U1 a\nU2 b\nU3 c\nu4 d\n");
  EXPECT_REFUSED(FixDataDir(folder_.path()), "only 1 of the 7");
  const std::string utt2spk = ReadFile(folder_ / "utt2spk");
  folder_.Put("text", "u1 a\nu2 b\nu3 c\n");
  FixDataDir(folder_.path());
  EXPECT_EQ(Read().size(), 3);
  folder_.Put("text", "u1 a\nu2 b\n");
  FixDataDir(folder_.path());
  EXPECT_EQ(Read().size(), 2);
  EXPECT_EQ(ReadFile(folder_ / ".backup/1/utt2spk"), utt2spk);
}

}  // namespace
}  // namespace jebena

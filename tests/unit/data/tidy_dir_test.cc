#include "data/tidy_dir.h"

#include <filesystem>

#include "base/files.h"
#include "base/random.h"
#include "data/editing.h"
#include "data/selection.h"
#include "support/support.h"

namespace jebena {
namespace {

// Its speakers take turns, so that each is in several parts of a split.
DataDir ElevenUtterances() {
  DataDir data;
  data.feature_settings = "--kind=mfcc\n";
  for (int n = 0; n < 11; ++n) {
    const std::string utterance = fmt::format("u{}", n), speaker = fmt::format("s{}", n % 3);
    data.files["utt2spk"][utterance] = speaker;
    data.files["text"][utterance] = n == 4 ? "" : "café au lait";
    data.files["wav.scp"][utterance] = fmt::format("cat  {}.wav |", n);
    data.files["feats.scp"][utterance] = fmt::format("a.ark:{}", n);
    data.files["cmvn.scp"][speaker] = "b.ark:" + speaker;
    data.files["spk2gender"][speaker] = "f";
  }
  return data;
}

KeyedLines FilesUnder(const std::string& folder) {
  KeyedLines files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = ReadFile(entry.path());
  }
  return files;
}

TEST(TidyDir, SplitsAsInMemory) {
  const ScratchFolder folder;
  ElevenUtterances().Write(folder / "data");
  for (const int parts : {1, 3, 4, 11}) {
    for (const bool audio_only : {false, true}) {
      const DataDir data = audio_only ? WithoutComputedFiles(ElevenUtterances()) : ElevenUtterances();
      int number = 0;
      for (const IdSet& range : SplitUtterances(data, parts)) {
        UpdateFolderQuietly(folder / fmt::format("memory/{}", ++number), data.Subset(range).AsFiles(),
                            OldFiles::kDiscard);
      }
      ASSERT_TRUE(SplitIfTidy(folder / "data", parts, audio_only, folder / "lines"));
      EXPECT_EQ(FilesUnder(folder / "lines"), FilesUnder(folder / "memory"));
    }
  }
  EXPECT_FALSE(SplitIfTidy(folder / "data", 12, false, folder / "lines"));
}

TEST(TidyDir, IsWhatRewritingLeavesAlone) {
  const ScratchFolder folder;
  ElevenUtterances().Write(folder / "good");
  EXPECT_EQ(CountIfTidy(folder / "good"), 11);
  Random random(0, "tidy");
  int tidy = 0, tries = 0;
  for (const auto& [name, good] : FilesUnder(folder / "good")) {
    for (int n = 0; n < 30; ++n, ++tries) {
      std::string bytes = good;
      const std::string replacements[] = {"", " ", "\t", "\r", "\n", "1", "\xff"};
      bytes.replace(random.BitsAt(tries) % bytes.size(), n % 2, replacements[n % 7]);
      UpdateFolderQuietly(folder / "data", ElevenUtterances().AsFiles(), OldFiles::kDiscard);
      folder.Put("data/" + name, bytes);
      if (!CountIfTidy(folder / "data")) continue;
      ++tidy;
      UpdateFolderQuietly(folder / "copy", DataDir::Read(folder / "data").AsFiles(), OldFiles::kDiscard);
      EXPECT_EQ(FilesUnder(folder / "copy"), FilesUnder(folder / "data"));
    }
  }
  EXPECT_GT(tidy, 0);
  EXPECT_LT(tidy, tries / 2);
}

}  // namespace
}  // namespace jebena

#include "base/files.h"
#include "data/an4.h"
#include "data/dictionary.h"
#include "data/prompts.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Prompts, TextIsWhatWasSpoken) {
  EXPECT_EQ(NormalisePrompt("Press * or #, then dial 60... I'm non-stop! (a tone) [x] <y>"),
            "press star or pound then dial six zero i'm non stop");
  EXPECT_EQ(NormalisePrompt("(10 seconds of silence)"), "");
}

TEST(Prompts, EveryTenthIsForTesting) {
  const ScratchFolder folder;
  std::string transcripts = "; A comment\nbeep: [tone]\nlost: no audio\n";
  for (int number = 30; number > 10; --number) {
    transcripts += fmt::format("n/{0}: {0}\n", number);
    folder.Put(fmt::format("n/{}.wav", number), "");
  }
  const PromptSets sets = ReadPrompts(folder.Put("list", transcripts), folder.path());
  EXPECT_EQ(sets.test.files.at("text"), (KeyedLines{{"n-20", "two zero"}, {"n-30", "three zero"}}));
  EXPECT_EQ(sets.train.size(), 18);
  EXPECT_EQ(sets.without_words, 1);
  EXPECT_EQ(sets.without_audio, 1);
}

TEST(An4, IdsBeginWithTheSpeaker) {
  const ScratchFolder folder;
  folder.Put("etc/an4_train.fileids", "c/fash/an1-fash-b\n");
  folder.Put("etc/an4_train.transcription", "<s> GO ON </s> (an1-fash-b)\n");
  const DataDir data = ReadAn4(folder.path(), "train");
  EXPECT_EQ(data.files.at("text").at("fash-an1-b"), "GO ON");
  EXPECT_EQ(data.files.at("wav.scp").at("fash-an1-b"), folder / "wav/c/fash/an1-fash-b.wav");
  EXPECT_REFUSED(ReadAn4(folder.path(), "test"), "is not AN4");
}

TEST(Dictionary, ReadsVariantsAndKeepsTheWordsInUse) {
  const ScratchFolder folder;
  Dictionary dictionary =
      ReadDictionary(folder.Put("cmu", ";;; About\nA  AH\nA(2)  EY # letter\n(PAREN P\nB B IY\n"));
  EXPECT_TRUE(dictionary.contains("(PAREN"));
  Dictionary copy = dictionary;
  EXPECT_REFUSED(RestrictDictionary(copy, {folder.Put("lower", "u a b\n")}), "same case");
  EXPECT_EQ(RestrictDictionary(dictionary, {folder.Put("text", "u A C\n")}), IdSet{"C"});
  WriteDictFolder(dictionary, folder / "dict");
  EXPECT_EQ(ReadFile(folder / "dict/lexicon.txt"), "<UNK> SIL\nA AH\nA EY\n");
  EXPECT_EQ(ReadFile(folder / "dict/nonsilence_phones.txt"), "AH\nEY\n");
}

}  // namespace
}  // namespace jebena

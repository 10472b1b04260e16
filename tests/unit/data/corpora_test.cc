#include "base/files.h"
#include "data/an4.h"
#include "data/dictionary.h"
#include "data/librispeech.h"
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

TEST(LibriSpeech, EachChapterIsASpeaker) {
  const ScratchFolder folder;
  folder.Put("19/198/19-198.trans.txt", "19-198-0001 GO ON\r\n19-198-0000 IT'S\r\n");
  folder.Put("19/227/19-227.trans.txt", "19-227-0000 NO\n");
  for (const char* name : {"198/19-198-0000.flac", "198/19-198-0001.opus", "227/19-227-0000.flac"}) {
    folder.Put(std::string("19/") + name, "");
  }
  folder.Put("README.TXT", "");
  const DataDir data = ReadLibriSpeech(folder.path());
  EXPECT_EQ(data.utt2spk(),
            (KeyedLines{{"19-198-0000", "19-198"}, {"19-198-0001", "19-198"}, {"19-227-0000", "19-227"}}));
  EXPECT_EQ(data.files.at("text").at("19-198-0001"), "GO ON");
  EXPECT_EQ(data.files.at("wav.scp").at("19-198-0001"), folder / "19/198/19-198-0001.opus");
}

TEST(LibriSpeech, RefusesAnIncompleteSubset) {
  const ScratchFolder folder;
  EXPECT_REFUSED(ReadLibriSpeech(folder / "absent"), "cannot list");
  EXPECT_REFUSED(ReadLibriSpeech(folder.path()), "is not a subset");
  folder.Put("1/2/1-2-0.flac", "");
  EXPECT_REFUSED(ReadLibriSpeech(folder.path()), "1-2.trans.txt is missing");
  folder.Put("1/2/1-2.trans.txt", "");
  EXPECT_REFUSED(ReadLibriSpeech(folder.path()), "is empty");
  folder.Put("1/2/1-2.trans.txt", "1-2-0 A\n1-2-1 B\n");
  EXPECT_REFUSED(ReadLibriSpeech(folder.path()), "1-2-1.flac");
  folder.Put("1/2/1-2.trans.txt", "1-3-0 A\n");
  EXPECT_REFUSED(ReadLibriSpeech(folder.path()), "does not begin with 1-2-");
}

TEST(Dictionary, GroupsStressesAndGivesUnknownWordsAPhone) {
  const ScratchFolder folder;
  const Dictionary dictionary =
      UpperCaseWords(ReadDictionary(folder.Put("cmu", "a AH0\nA EY1\nup\tAH1 P\n")));
  WriteDictFolder(dictionary, folder / "dict", {.unknown_phone = "SPN", .group_stress = true});
  EXPECT_EQ(ReadFile(folder / "dict/lexicon.txt"), "<UNK> SPN\nA AH0\nA EY1\nUP AH1 P\n");
  EXPECT_EQ(ReadFile(folder / "dict/silence_phones.txt"), "SIL\nSPN\n");
  EXPECT_EQ(ReadFile(folder / "dict/nonsilence_phones.txt"), "AH0 AH1\nEY1\nP\n");
  EXPECT_EQ(ReadFile(folder / "dict/extra_questions.txt"), "AH0\nAH1 EY1\n");
  EXPECT_REFUSED(WriteDictFolder(dictionary, folder / "dict", {.unknown_phone = "A B"}), "one phone");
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

#include "letters/alphabet.h"

#include "base/text.h"
#include "letters/transcripts.h"
#include "support/support.h"

namespace jebena {
namespace {

using ::testing::ElementsAre;

Alphabet AlphabetOf(std::string_view letters, const std::string& criterion = "ctc", int repetitions = 0,
                    const std::string& surround = "") {
  TokenList tokens;
  for (const std::string& letter : Characters(letters)) tokens.push_back({letter});
  return {tokens, {criterion, "", repetitions, surround}};
}

std::string NamesOfTarget(const Alphabet& alphabet, const std::string& text) {
  std::vector<std::string> names;
  for (const int label : alphabet.Target(SplitWords(text))) names.push_back(alphabet.Name(label));
  return Join(names, " ");
}

TEST(Alphabet, SpellsTargets) {
  const Alphabet ctc = AlphabetOf(" aehlo");
  EXPECT_EQ(ctc.size(), 7);
  EXPECT_EQ(ctc.blank(), 6);
  EXPECT_EQ(NamesOfTarget(ctc, "hello a"), "h e l l o | a");
  EXPECT_EQ(ctc.FramesNeeded(ctc.Target({"hello"})), 6);
  EXPECT_REFUSED(ctc.Target({"hex"}), "the character 'x'");

  const Alphabet asg = AlphabetOf("|aehlo", "asg", 2, "|");
  EXPECT_EQ(asg.size(), 8);
  EXPECT_EQ(asg.blank(), -1);
  EXPECT_EQ(NamesOfTarget(asg, "hello aaaaa"), "| h e l <1> o | a <2> a <1> |");
  EXPECT_EQ(NamesOfTarget(asg, ""), "|");
  EXPECT_REFUSED(AlphabetOf("ab", "asg"), "--replabel");
  EXPECT_REFUSED(AlphabetOf("ab", "ctc", 0, "_"), "--surround=_");
}

TEST(Alphabet, TargetsGiveTheirWordsBack) {
  Random random(1, "words");
  for (const Alphabet& alphabet : {AlphabetOf(" aɛ"), AlphabetOf("aɛ|", "ctc", 2, "|"),
                                   AlphabetOf("aɛ|_", "asg", 1, "_"), AlphabetOf("aɛ|", "asg", 3, "|")}) {
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<std::string> words(random.Below(4));
      for (std::string& word : words) {
        for (int n = random.Between(1, 7); n > 0; --n) word += random.Below(4) == 0 ? "a" : "ɛ";
      }
      const std::vector<int> target = alphabet.Target(words);
      EXPECT_EQ(alphabet.Words(target), words);
      EXPECT_TRUE(!alphabet.is_asg() || std::ranges::adjacent_find(target) == target.end());
    }
  }
}

TEST(Alphabet, ReadsNonsenseFromANetwork) {
  const Alphabet alphabet = AlphabetOf("|ab", "ctc", 1);
  // <1> | <1> | a <blank> <1> <1> | | b |
  EXPECT_THAT(alphabet.Words(std::vector{3, 0, 3, 0, 1, 4, 3, 3, 0, 0, 2, 0}), ElementsAre("aa", "b"));
}

TEST(Alphabet, AccentsMatchHoweverTheyAreComposed) {
  const Alphabet alphabet({{"e\u0301"}, {"ɔ"}, {"ɔ\u0303"}, {"a", "A"}}, {});
  EXPECT_THAT(alphabet.Spell("\u00e9e\u0301ɔ\u0303ɔAa"), ElementsAre(0, 0, 2, 1, 3, 3));
}

TEST(Alphabet, LexiconComesBeforeLetters) {
  const ScratchFolder folder;
  Alphabet alphabet = AlphabetOf("|abk");
  alphabet.AddLexicon(folder.Put("lexicon", "cab\tk a b |\ncab k a |\nab a b |\n"));
  EXPECT_EQ(NamesOfTarget(alphabet, "cab ab ba"), "k a b | a b | b a");
  EXPECT_REFUSED(alphabet.AddLexicon(folder.Put("bad", "a a\nz z |\n")), "line 2");
  for (const bool binary : {true, false})
    EXPECT_EQ(Decoded<Alphabet>(Encoded(alphabet, binary), binary), alphabet);
  ExpectSurvivesDamage(alphabet);
}

TEST(Alphabet, ReadsAlphabetFiles) {
  const ScratchFolder folder;
  const TokenList wanted = {{" "}, {"#"}, {"a"}};
  for (const char* text : {"# Comment\n \n\\#\na\n", "\xef\xbb\xbf \r\n\\#\r\n\r\na ", " \r\\#\ra\r"}) {
    EXPECT_EQ(ReadAlphabetFile(folder.Put("alphabet", text)), wanted);
  }
  EXPECT_EQ(ReadAlphabetFile(folder.Put("alphabet", FormatAlphabetFile({" ", "#", "a"}))), wanted);
  const Alphabet alphabet(wanted, {});
  EXPECT_EQ(Decoded<Alphabet>(Encoded(alphabet, false), false), alphabet);
  EXPECT_REFUSED(ReadAlphabetFile(folder.Put("twice", "\u00e9\nb\ne\u0301\n")), "line 3");
  EXPECT_EQ(ReadTokensFile(folder.Put("tokens", "|\n#\na A\n")), (TokenList{{"|"}, {"#"}, {"a", "A"}}));
}

TEST(Alphabet, ReadsDeepSpeechsOwnFiles) {
  SKIP_WITHOUT_SHARED();
  for (const std::string system : {"unix", "macos", "windows"}) {
    EXPECT_EQ(ReadAlphabetFile(SharedPath("formats/alphabet/alphabet_" + system + ".txt")),
              (TokenList{{"a"}, {"b"}, {"c"}}));
  }
  const Alphabet english(ReadAlphabetFile(SharedPath("formats/alphabet/alphabet.txt")), {});
  EXPECT_EQ(english.size(), 29);
  EXPECT_EQ(english.separator(), 0);
}

TEST(Transcripts, ListEveryUnknownCharacterWithItsRows) {
  const ScratchFolder folder;
  folder.Put("text", "u1 ab a\nu2 Ab e\u0301\nu3 \u00e9\n");
  folder.Put("origins", "u1 train.csv, line 6\nu2 train.csv, line 7\n");
  const std::vector<TranscribedSet> sets = ReadTranscribedSets(folder.path());
  EXPECT_THAT(DeriveTokens(sets), ElementsAre(" ", "A", "a", "b", "\u00e9"));
  CheckCharacters(AlphabetOf(" Aab\u00e9"), sets);
  EXPECT_REFUSED(CheckCharacters(AlphabetOf(" ab"), sets),
                 "'A' (U+0041), which the alphabet has in the other case");
  EXPECT_REFUSED(CheckCharacters(AlphabetOf(" ab"), sets),
                 "(U+00E9), in 2 of the transcripts: train.csv, line 7; " + folder.path() + ", utterance u3");
  EXPECT_REFUSED(CheckCharacters(AlphabetOf("Aab\u00e9"), sets),
                 "(U+0020), in 2 of the transcripts: train.csv, line 6, 7");
}

}  // namespace
}  // namespace jebena

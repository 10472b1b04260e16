#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "data/dictionary.h"
#include "data/hold_out.h"
#include "data/imports.h"
#include "data/sentences.h"
#include "support/imports.h"
#include "support/support.h"

namespace jebena {
namespace {

class ImportKinds : public ::testing::Test {
 protected:
  std::string Put(const std::string& name, const std::string& bytes = "") {
    MakeFolder(std::filesystem::path(folder_ / name).parent_path());
    return folder_.Put(name, bytes);
  }

  // A file of the data directory, with "@" for the scratch folder.
  std::string Imported(const std::string& source, const char* file, const ImportOptions& options = {}) {
    const ImportedData imported = ImportCorpus(source, options).train;
    imported.Check();
    std::string text = FormatKeyedLines(imported.data.files.at(file));
    for (size_t at = 0; (at = text.find(folder_.path())) != text.npos;)
      text.replace(at, folder_.path().size(), "@");
    return text;
  }

  ScratchFolder folder_;
};

TEST_F(ImportKinds, TablesNeedNoParticularHeader) {
  Put("wavs/a.wav");
  Put("cafe\u0301.wav");
  for (const auto& [name, table] : std::map<std::string, std::string>{
           {"named.csv", "Text;File Name\n\"\"\"Yes\"\", sir\";a\nno;caf\u00e9.wav\n"},
           {"french.tsv", "fichier\tphrase\nwavs/a.wav\t\"Yes\", sir\ncaf\u00e9.wav\tno\n"},
           {"excel.txt", "audio\ttranscription\na.wav\t\"\"\"Yes\"\", sir\"\ncaf\u00e9.wav\tno\n"},
           {"bare.csv", "a.wav,9,\"\"\"Yes\"\", sir\"\ncaf\u00e9.wav,9,no\n"},
           {"bars.txt", "a.wav|\"Yes\", sir\ncaf\u00e9.wav|no\n"},
           {"nemo.json",
            "{\"audio_filepath\": \"a.wav\", \"duration\": 1.5, \"text\": \"\\\"Yes\\\", sir\"}\n"
            "{\"audio_filepath\": \"caf\\u00e9.wav\", \"text\": \"no\"}\n"}}) {
    EXPECT_EQ(Imported(Put(name, table), "text"), "a \"Yes\", sir\ncaf\u00e9 no\n") << name;
    EXPECT_EQ(Imported(folder_ / name, "wav.scp"), "a @/wavs/a.wav\ncaf\u00e9 @/cafe\u0301.wav\n") << name;
  }
  const std::string odd = Put("odd.csv", "qui,fichier,phrase\nAma K,a.wav,\"Oui, [noise] L'ami!\"\n");
  EXPECT_REFUSED(Imported(odd, "text"), "--audio-column");
  const ImportOptions options{
      .audio_column = "Fichier", .text_column = "phrase", .speaker_column = "qui", .spoken_form = true};
  EXPECT_EQ(Imported(odd, "text", options) + Imported(odd, "utt2spk", options),
            "a oui [noise] l'ami\na Ama_K\n");
}

TEST_F(ImportKinds, NothingElseIsTakenForTextOrAudio) {
  EXPECT_REFUSED(Imported(Put("a.csv", "wav_filename,wav_filesize\na.wav,9000\n"), "text"),
                 "needs a header row");
  EXPECT_REFUSED(Imported(Put("a.csv", "path,Speaker\na.wav,ama\n"), "text"), "needs a header row");
  EXPECT_REFUSED(Imported(Put("a.csv", "path,size,text\na.wav,9,x\nTotal,9,\n"), "text"),
                 "line 3: 'Total' is not");
  EXPECT_REFUSED(Imported(Put("a.csv", "path,start,end,text\na.wav,,9,x\n"), "text"), "but no start");
}

TEST_F(ImportKinds, TimesBecomeSegments) {
  const std::string segments = "a-00000000 a 0 1.5\na-00002000 a 2 3.25\nb b 0 -1\n";
  EXPECT_EQ(
      Imported(Put("a.csv", "path,start,end,text\na.wav,0,1.5,x\na.wav,2,3.25,y\nb.wav,,,z\n"), "segments"),
      segments);
  const std::string manifest =
      Put("a.jsonl", R"({"audio_filepath": "a.wav", "offset": 0, "duration": 1.5, "text": "x"}
      {"audio_filepath": "a.wav", "offset": 2, "duration": 1.25, "text": "y"}
      {"audio_filepath": "b.wav", "offset": null, "text": "z"})");
  ImportData(manifest, "").Write(folder_ / "dir");
  EXPECT_EQ(Imported(folder_ / "dir", "segments"), segments);
  EXPECT_EQ(Imported(folder_ / "dir", "wav.scp"), "a @/a.wav\nb @/b.wav\n");
  EXPECT_REFUSED(Imported(Put("a.csv", "path;start;end;text\na.wav;0;1,5,1;x\n"), "text"),
                 "line 2: expected seconds");
}

TEST_F(ImportKinds, LhotsesCutsAndSupervisions) {
  const std::string recording =
      R"({"id": "r", "duration": 9, "sources": [{"type": "file", "channels": [0, 1], "source": "r.wav"}]})";
  const std::string supervision =
      R"({"id": "u", "recording_id": "r", "start": 1, "duration": 2, "channel": 1, "text": "hi", "speaker": 7})";
  WriteFile("| gzip >" + Put("set/x_recordings.jsonl.gz"), recording);
  WriteFile("| gzip >" + Put("set/x_supervisions.jsonl.gz"), supervision);
  EXPECT_EQ(Imported(folder_ / "set", "segments") + Imported(folder_ / "set", "utt2spk"), "u r 1 3 1\nu 7\n");
  std::string cut =
      R"({"start": 4, "supervisions": [)" + supervision + "], \"recording\": " + recording + "}";
  EXPECT_EQ(Imported(Put("cuts.jsonl", cut), "segments"), "u r 5 7 1\n");
  EXPECT_REFUSED(Imported(Put("cuts.jsonl", cut.replace(cut.find("file"), 4, "command")), "text"),
                 "only files");
  EXPECT_REFUSED(Imported(Put("deep.jsonl", "{\"a\": " + std::string(100000, '[')), "text"), "limit of 64");
}

TEST_F(ImportKinds, FoldersAreKnownByWhatTheyHold) {
  for (const char* name :
       {"own/ama/1.wav", "own/kofi/1.MP3", "own/ama/._1.wav", "libri/dev/19/7/19-7-0.flac"})
    Put(name);
  Put("own/ama/1.txt", "one\r\nline\r\n");
  Put("own/kofi/1.lab", "two");
  EXPECT_EQ(Imported(folder_ / "own", "text") + Imported(folder_ / "own", "utt2spk"),
            "1 one line\n1-2 two\n1 ama\n1-2 kofi\n");
  Put("own/kofi/2.wav");
  EXPECT_REFUSED(Imported(folder_ / "own", "text"), "2.wav: it has no .txt or .lab");

  Put("libri/dev/19/7/19-7.trans.txt", "19-7-0 HI\n");
  EXPECT_EQ(Imported(folder_ / "libri", "utt2spk"), "19-7-0 19\n");
  Put("libri/test/20/7/20-7.trans.txt");
  EXPECT_REFUSED(Imported(folder_ / "libri", "text"), "several subsets");

  Put("voice/train.tsv", "path\tsentence\na.mp3\tYes!\n");
  Put("voice/dev.tsv", "path\tsentence\n");
  Put("voice/test.tsv", "path\tsentence\nb.mp3\tNo.\n");
  EXPECT_EQ(Imported(folder_ / "voice", "text"), "a yes\n");
  EXPECT_EQ(ImportCorpus(folder_ / "voice", {}).test.data.files.at("text"), (KeyedLines{{"b", "no"}}));
}

TEST_F(ImportKinds, OnePassFindsEveryProblem) {
  const ImportedData table =
      ImportCorpus(Put("a.csv", "path,text\na.wav,x,y\n,x\nb.wav,fine\nc.wav,\"x\nd.wav,\"y\n"), {}).train;
  EXPECT_THAT(table.problems, ::testing::ElementsAre(::testing::HasSubstr("line 2: the row has 3 cells"),
                                                     ::testing::HasSubstr("line 3: the row names no audio"),
                                                     ::testing::HasSubstr("line 5: a quote is not closed"),
                                                     ::testing::HasSubstr("line 6: a quote is not closed")));
  EXPECT_EQ(table.size(), 1);
  Put("dir/wav.scp", "a a.wav\nb b.wav\nc\n");
  Put("dir/text", "a x\na y\nd z\n");
  EXPECT_EQ(ImportCorpus(folder_ / "dir", {}).train.problems.size(), 4);
}

TEST_F(ImportKinds, ATestSetIsWholeSpeakersIfItCanBe) {
  for (const auto& [speakers, folders, how] :
       {std::tuple(20, 1, "2 whole speakers"), {200, 10, "1 whole folders"}, {1, 1, "20 recordings"}}) {
    DataDir data;
    for (int n = 0; n < 200; ++n) {
      data.files["utt2spk"][std::to_string(n)] = std::to_string(n % speakers);
      data.files["wav.scp"][std::to_string(n)] = fmt::format("/{}/{}.wav", n % folders, n);
    }
    const HeldOut held = ChooseTestSet(data);
    EXPECT_EQ(held.utterances.size(), 20);
    EXPECT_THAT(held.how, ::testing::StartsWith(how));
    EXPECT_EQ(data.Subset(held.utterances).Ids(KeyKind::kSpeaker).size(),
              speakers == 20 ? 2 : std::min(speakers, 20));
  }
}

TEST(SpellWords, KeepsLettersWhole) {
  EXPECT_EQ(SpellWords({"m'\u025b\u0301n", "[noise]", "\u0915\u093f"}, {"nm", "nx", "<unk>"}),
            (Dictionary{{"m'\u025b\u0301n", {{"m U+0027 \u025b\u0301 n", 1}}},
                        {"[noise]", {{"SPN", 1}}},
                        {"\u0915\u093f", {{"\u0915 \u093f", 1}}},
                        {"nm", {{"n m", 1}}}}));
}

}  // namespace
}  // namespace jebena

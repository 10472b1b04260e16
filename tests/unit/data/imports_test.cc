#include "data/imports.h"

#include "data/sentences.h"
#include "support/imports.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Imports, CsvMayComeFromASpreadsheet) {
  const ScratchFolder folder;
  const KeyedLines text = {{"a_1", "yes, \"caf\u00e9\""}, {"b", "no"}};
  const KeyedLines audio = {{"a_1", folder / "clips/a 1.wav"}, {"b", "/data/b.wav"}};
  for (const char* csv : {
           "wav_filename,wav_filesize,transcript\nclips/a 1.wav,9,\"yes, "
           "\"\"caf\u00e9\"\"\"\n/data/b.wav,9,no\n",
           "\xef\xbb\xbfMy clips;;\r\n\"Transcript\";Notes;WAV_Filename\r\n;;\r\nno;;/data/b.wav\r\n"
           "\"yes,\r\n\"\"cafe\u0301\"\"\";x;clips\\a 1.wav",
           "wav_filename\ttranscript\nclips/a 1.wav\tyes,\u00a0 "
           "\"caf\u00e9\"\t\nwav_filename\ttranscript\n/data/b.wav\tno\n",
       }) {
    const DataDir data = ImportData(folder.Put("train.csv", csv), "").data;
    EXPECT_EQ(data.files.at("text"), text) << csv;
    EXPECT_EQ(data.files.at("wav.scp"), audio) << csv;
  }
}

TEST(Imports, CsvMistakesNameTheirLine) {
  const ScratchFolder folder;
  const auto import = [&](const std::string& rows) {
    ImportData(folder.Put("a.csv", "wav_filename,transcript\n" + rows), "");
  };
  EXPECT_REFUSED(import("a.wav,yes, no\n"), "line 2: the row has 3 cells");
  EXPECT_REFUSED(import("a.wav\n"), "line 2: the row ends before its transcript");
  EXPECT_REFUSED(import("a.wav,\"yes\nb.wav,no\n"), "line 2: a quote is not closed");
  EXPECT_REFUSED(import("a.wav,yes\na.wav,no\n"), "line 3: no");
  EXPECT_REFUSED(import(""), "has no utterances");
  EXPECT_REFUSED(ImportData(folder.Put("a.csv", "a.wav,ama,yes\n"), ""), "needs a header row");
}

TEST(Imports, CsvCellsSurviveQuoting) {
  const ScratchFolder folder;
  Random random(1, "cells");
  std::string csv = "wav_filename,transcript\n";
  KeyedLines wanted;
  for (int row = 0; row < 200; ++row) {
    std::string text;
    csv += fmt::format("{}.wav,\"", row);
    for (int n = random.Below(8); n > 0; --n) {
      text += "a,;\"\n "[random.Below(6)];
      csv.append(text.back() == '"' ? 2 : 1, text.back());
    }
    csv += "\"\n";
    wanted[std::to_string(row)] = TidyTranscript(text);
  }
  EXPECT_EQ(ImportData(folder.Put("a.csv", csv), "").data.files.at("text"), wanted);
}

TEST(Imports, FilesOfOneNameAllCount) {
  const ScratchFolder folder;
  const std::string a = folder.Put("a.csv", "wav_filename,transcript\ny/1.wav,y\n1-2.wav,z\n");
  const std::string b = folder.Put("b.csv", "wav_filename,transcript\nx/1.wav,x\n");
  const ImportedData imported = ImportData(a + "," + b, "");
  EXPECT_EQ(imported.data.files.at("text"), (KeyedLines{{"1", "x"}, {"1-2", "z"}, {"1-3", "y"}}));
  EXPECT_EQ(ImportData(b + "," + a, "").data.files, imported.data.files);
  imported.Write(folder / "out");
  EXPECT_EQ(ReadOrigins(folder / "out").at("1-2"), a + ", line 3");
  EXPECT_EQ(ImportData(folder / "out", "deepspeech").data.files, imported.data.files);
}

TEST(Imports, CommonVoiceCellsAreNotQuoted) {
  const ScratchFolder folder;
  const DataDir data = ImportData(folder.Put("train.tsv",
                                             "client_id\tpath\tsentence\tage\n"
                                             "ama\ta.mp3\t\"Ɛnyɛ m\u2019ani, 'KO-FI'?\t\n\tb\t«Oui»\t\n"),
                                  "")
                           .data;
  EXPECT_EQ(data.files.at("text"), (KeyedLines{{"a", "ɛnyɛ m'ani ko fi"}, {"b", "oui"}}));
  EXPECT_EQ(data.files.at("wav.scp").at("b"), folder / "clips/b.mp3");
  EXPECT_EQ(data.utt2spk(), (KeyedLines{{"a", "ama"}, {"b", "b"}}));
  const std::string saved = folder.Put("SAVED.TSV", "\"path\"\t\"sentence\"\n\"a.mp3\"\t\"Oui\"\n");
  EXPECT_EQ(ImportData(saved, "").data.files.at("text"), (KeyedLines{{"a", "oui"}}));
}

TEST(Imports, Wav2lettersListsAndFolders) {
  const ScratchFolder folder;
  folder.Put("take 2 b.flac", "");
  const DataDir listed =
      ImportData(folder.Put("train.lst", "a /x/a.flac 1.5 route 66\nb\ttake 2 b.flac\t1500\n"), "").data;
  EXPECT_EQ(listed.files.at("text"), (KeyedLines{{"a", "route 66"}, {"b", ""}}));
  EXPECT_EQ(listed.files.at("wav.scp").at("b"), folder / "take 2 b.flac");
  EXPECT_REFUSED(ImportData(folder.Put("train.lst", "a a.flac hello\n"), ""),
                 "line 1: expected 'id path length");

  folder.Put("000000000.flac", "");
  folder.Put("000000000.wrd", "hi you\n");
  folder.Put("000000000.id", "file_id\t0\nspeaker_id\t19\n");
  folder.Put("000000001.tkn", "n o | g o |");
  EXPECT_REFUSED(ImportData(folder.path(), ""), "000000001.* should have one audio file");
  folder.Put("000000001.wav", "");
  const DataDir numbered = ImportData(folder.path(), "").data;
  EXPECT_EQ(numbered.files.at("text"), (KeyedLines{{"000000000", "hi you"}, {"000000001", "no go"}}));
  EXPECT_EQ(numbered.utt2spk().at("000000000"), "19");
}

}  // namespace
}  // namespace jebena

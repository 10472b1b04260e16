// Times, bad rows and scripts, in lists as people make them.
#include "data/import_times.h"

#include "base/files.h"
#include "base/random.h"
#include "base/text.h"
#include "data/dictionary.h"
#include "data/sentences.h"
#include "support/imports.h"
#include "support/support.h"

namespace jebena {
namespace {

ImportedData Imported(const std::string& name, const std::string& bytes, const ImportOptions& options = {}) {
  const ScratchFolder folder;
  return ImportCorpus(folder.Put(name, bytes), options).train;
}

// The one row's segment, or else its problem.
std::string SegmentOf(const std::string& name, const std::string& bytes) {
  const ImportedData set = Imported(name, bytes);
  if (!set.problems.empty()) return set.problems[0];
  return set.data.Has("segments") ? set.data.files.at("segments").begin()->second : "whole";
}

std::string SegmentOfColumns(const std::string& names, const std::string& cells) {
  return SegmentOf("a.csv", fmt::format("path;text;{}\na.wav;yes;{}\n", names, cells));
}

std::string TextsOf(const ImportedData& set) { return FormatKeyedLines(set.data.files.at("text")); }

TEST(ImportTimes, AreReadUnderTheirUsualNamesAndSpellings) {
  for (const char* names :
       {"start;end", "begin;end", "Begin Time;End Time", "onset;offset", "startTime;stopTime", "from;to",
        "tmin;tmax", "start_sec;end_sec", "Begin Time - ss.msec;End Time - ss.msec", "Start (s);End (s)"})
    EXPECT_EQ(SegmentOfColumns(names, "61.5;62"), "a 61.5 62") << names;
  for (const char* cells :
       {"61,5;62,0", "1:01.5;1:02", "00:01:01,500;00:01:02,000", "61.5 s;62s", "61500ms;62000 ms"})
    EXPECT_EQ(SegmentOfColumns("start;end", cells), "a 61.5 62") << cells;
  EXPECT_EQ(SegmentOfColumns("start_ms;end_ms", "61500;62000"), "a 61.5 62");
  EXPECT_EQ(SegmentOfColumns("offset;duration;channel", "61.5;0.5;right"), "a 61.5 62 1");
  EXPECT_EQ(
      SegmentOf("a.jsonl", R"({"audio": "a.wav", "text": "yes", "begin_time": "1:01.5", "end_time": 62})"),
      "a 61.5 62");
  EXPECT_EQ(SegmentOfColumns("duration;channel;from;start_date;timestamp;age",
                             "3;BBC;Oslo;2020-01-31;1700000000;31"),
            "whole");
}

TEST(ImportTimes, ThatAreInDoubtAreRefused) {
  using ::testing::HasSubstr;
  EXPECT_THAT(SegmentOfColumns("start", "3"), HasSubstr("no end"));
  EXPECT_THAT(SegmentOfColumns("start;end", ";3"), HasSubstr("no start"));
  EXPECT_THAT(SegmentOfColumns("start_sample;end_sample", "1600;3200"), HasSubstr("looks like a time"));
  EXPECT_THAT(SegmentOfColumns("start;begin;end", "1;2;3"), HasSubstr("differ"));
  EXPECT_THAT(SegmentOfColumns("start_ms;end_ms", "1,500;2,000"), HasSubstr("expected seconds"));
  EXPECT_THAT(SegmentOfColumns("channel", "1"), HasSubstr("from 0 or from 1"));
  EXPECT_THAT(SegmentOf("a.jsonl", R"({"audio": "a.wav", "text": "yes", "timestamp": [1.5, 2]})"),
              HasSubstr("looks like a time"));
}

TEST(ImportTimes, EverySpellingOfAClockIsItsSeconds) {
  Random random(1, "clocks");
  for (int trial = 0; trial < 500; ++trial) {
    const int ms = static_cast<int>(random.Below(36'000'000));
    for (const std::string& text :
         {fmt::format("{}:{:02}:{:02},{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, ms % 1000),
          fmt::format("{}:{:02}.{:03}", ms / 60000, ms / 1000 % 60, ms % 1000), fmt::format("{}ms", ms)})
      EXPECT_NEAR(imports::TryParseTime(text).value_or(-1), ms / 1000.0, 1e-6) << text;
  }
  for (const char* text : {"", "s", "1:60", "1:2:3:4", "1:-2", "1.2.3", ":"})
    EXPECT_FALSE(imports::TryParseTime(text)) << text;
}

TEST(ImportRows, ABadByteOrAnOpenQuoteCostsOneRow) {
  const std::pair<const char*, const char*> lists[] = {
      {"a.csv", "path,text\na.wav,one\nb.wav,caf\xe9\nc.wav,three\n"},
      {"a.csv", "path,text\na.wav,one\nb.wav,\"two\nc.wav,three\n"},
      {"a.lst", "a a.wav 1 one\nb b.wav 1 caf\xe9\nc c.wav 1 three\n"},
      {"a.jsonl",
       "{\"audio\":\"a.wav\",\"text\":\"one\"}\n\xe9\n{\"audio\":\"c.wav\",\"text\":\"three\"}\n"}};
  for (const auto& [name, bytes] : lists) {
    const ImportedData set = Imported(name, bytes);
    EXPECT_EQ(TextsOf(set), "a one\nc three\n") << bytes;
    EXPECT_EQ(set.problems.size(), 1) << bytes;
  }
}

TEST(ImportRows, QuotesBetweenBarsAreTextAndLjSpeechNeedsNoHeader) {
  const ScratchFolder folder;
  MakeFolder(folder / "wavs");
  for (const char* name : {"wavs/a.wav", "wavs/b.wav"}) folder.Put(name, "");
  EXPECT_EQ(TextsOf(ImportData(folder.Put("a.csv", "path|text\na|\"Come\nb|in,\" I said\n"), "")),
            "a \"Come\nb in,\" I said\n");
  EXPECT_EQ(TextsOf(ImportData(
                folder.Put("b.csv", "a|In 1900; no|In nineteen hundred; no\nb|\"Dr. X|\"Doctor X\n"), "")),
            "a In nineteen hundred; no\nb \"Doctor X\n");
}

TEST(SpokenForm, FollowsTheLanguageAndTheScript) {
  EXPECT_EQ(SpokenForm("İKİ IRMAK", "tr"), "iki ırmak");
  EXPECT_EQ(SpokenForm("İzmir IS"), "izmir is");
  EXPECT_EQ(SpokenForm("Col·legi: צ׳יפס, צה\"ל. Ո՞ւր"), "col·legi צ׳יפס צה״ל ուր");
  EXPECT_EQ(SpokenForm("([Laugh]), so<unk>!"), "[Laugh] so <unk>");
  EXPECT_EQ(SpokenForm("ฉันกินข้าว 我们喜欢音乐。"), "ฉัน กิน ข้าว 我们 喜欢 音乐");
  EXPECT_EQ(SpokenForm("می\u200cرود \u200c \u2063x"), "می\u200cرود x");
  EXPECT_EQ(WholeLetters("ی\u200cر"), (std::vector<std::string>{"ی", "ر"}));
  const std::string list = "path,text,locale\na.wav,<s> IRMAK </s>,tr\n";
  EXPECT_EQ(TextsOf(Imported("a.csv", list, {.spoken_form = true})), "a ırmak\n");
  EXPECT_EQ(TextsOf(Imported("a.csv", list, {.spoken_form = true, .language = "en"})), "a irmak\n");
  EXPECT_EQ(TextsOf(Imported("a.csv", list)), "a IRMAK\n");
}

TEST(Dictionary, ReadsProbabilitiesAndLeavesTonesAlone) {
  const ScratchFolder folder;
  WriteDictFolder(ReadDictionary(folder.Put("mfa", "go\t0.25\t0.1\t1.5\t0.9\tg o\ngo\t1\tg u\nma 1 m a\n")),
                  folder / "dict");
  EXPECT_EQ(ReadFile(folder / "dict/lexiconp.txt"), "<UNK> 1 SIL\ngo 0.25 g o\ngo 1 g u\nma 1 1 m a\n");
  EXPECT_EQ(ReadFile(folder / "dict/nonsilence_phones.txt"), "1\na\ng\nm\no\nu\n");
}

}  // namespace
}  // namespace jebena

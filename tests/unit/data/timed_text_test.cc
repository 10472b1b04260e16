// tests/interop/praat.bats has files that Praat and ffmpeg wrote.
#include "data/timed_text.h"

#include "base/random.h"
#include "support/support.h"

namespace jebena {
namespace {

std::string Listed(const std::string& name, const std::string& bytes, const std::string& tiers = "") {
  const ScratchFolder folder;
  std::string list;
  for (const Passage& p : ReadTimedText(folder.Put(name, bytes), tiers))
    list += fmt::format("{:g}-{:g} {}: {}|", p.begin, p.end, p.speaker, p.text);
  return list;
}

constexpr const char* kSrt =
    "\xEF\xBB\xBF"
    "1\r\n00:00:01,000 --> 00:00:02,500 X1:40\r\n{\\an8}<i>One</i> a < "
    "b\r\n<unk>\r\n\r\n2\r\n0:00:03.0-->0:00:04.0\r\n[door "
    "slams]\r\n\r\n3\r\n00:00:05,000 --> 00:00:06,000\r\n1984\r\n\r\nwas --> it\r\n4\r\n00:00:07,000 --> "
    "00:00:08,000\r\n42\r\n";
constexpr const char* kVtt =
    "WEBVTT - talk\n\nSTYLE\n::cue { color: red }\n\nNOTE not said\n\nintro\n01:02.000 --> 01:03.000 "
    "align:start\n<v.loud Ann "
    "Lee>R&amp;D <c.x>&lt;3</c>\n\nNOTE nor this\n";
constexpr const char* kGrid = R"("ooTextFile" "TextGrid" 0 9 <exists> 3 ! 3 "tiers"
"IntervalTier" "Ann" 0 9 2
0 4 "she said ""no""
twice"
4 9 ""
"TextTier" "bell" 0 9 1 2 "ding"
"IntervalTier" "Bo Marks" 0 9 2 0 3.5 " " 3.5 9 "oh dear"
)";
constexpr const char* kElan = R"(<?xml version="1.0"?><ANNOTATION_DOCUMENT>
<HEADER><MEDIA_DESCRIPTOR TIME_ORIGIN="500"/></HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/>
<TIME_SLOT TIME_SLOT_ID="b"/><TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="3000"/></TIME_ORDER>
<TIER TIER_ID="ref" PARTICIPANT="Ann"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="c">
<ANNOTATION_VALUE>this &amp; that</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="split" PARENT_REF="ref"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>this</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="3" TIME_SLOT_REF1="b" TIME_SLOT_REF2="c"><ANNOTATION_VALUE>that</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="nl" PARENT_REF="ref"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="4" ANNOTATION_REF="1">
<ANNOTATION_VALUE>dit en dat</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>)";

TEST(TimedText, SubtitlesLoseTheirMarkupAndKeepTheirText) {
  EXPECT_EQ(Listed("a.SRT", kSrt), "1-2.5 : One a < b <unk>|5-6 : 1984 was --> it|7-8 : 42|");
  EXPECT_EQ(Listed("a.vtt", kVtt), "62-63 Ann Lee: R&D <3|");
  EXPECT_EQ(Listed("a.vtt",
                   "WEBVTT\n\n00:01.000 --> 00:02.000\n \nso<00:01.500><c> it</c>\n\n00:02.000 --> "
                   "00:02.010\nso it\n \n\n00:02.010 --> 00:03.000\nso it\ngoes\n"),
            "1-2 : so it|2.01-3 : goes|");
  EXPECT_REFUSED(Listed("a.srt", "1\n00:00:02,000 --> 00:00:01,000\nx\n"),
                 "line 2: the subtitle ends before");
  EXPECT_REFUSED(Listed("a.srt", "just text\n"), "has no times");
}

TEST(TimedText, TiersAreSpeakersUnlessTheyCoverEachOther) {
  EXPECT_EQ(Listed("a.TextGrid", kGrid), "0-4 Ann: she said \"no\" twice|3.5-9 Bo Marks: oh dear|");
  const std::string twice =
      R"("ooTextFile" "TextGrid" 0 9 <exists> 2 "IntervalTier" "nl" 0 9 1 0 9 "de kat" "IntervalTier" "en" 0 9 1 0 9 "the cat")";
  EXPECT_REFUSED(Listed("a.TextGrid", twice), "--tiers");
  EXPECT_EQ(Listed("a.TextGrid", twice, "en"), "0-9 en: the cat|");
  EXPECT_REFUSED(Listed("a.TextGrid", twice, "fr"), "nl, en");
}

TEST(TimedText, AnAlignersWordsBecomeUtterances) {
  EXPECT_EQ(
      Listed(
          "a.TextGrid",
          R"("ooTextFile" "TextGrid" 0 9 <exists> 2 "IntervalTier" "Ann - words" 0 9 4 0 1 "a" 1 2 "b" 2 8 "" 8 9 "c"
"IntervalTier" "Ann - phones" 0 9 1 0 9 "AH")"),
      "0-2 Ann: a b|8-9 Ann: c|");
}

TEST(TimedText, ElansDependentTiersCountOnlyIfNamed) {
  EXPECT_EQ(Listed("a.eaf", kElan), "1.5-3.5 Ann: this & that|");
  EXPECT_EQ(Listed("a.eaf", kElan, "nl"), "1.5-3.5 nl: dit en dat|");
  EXPECT_EQ(Listed("a.eaf", kElan, "split"), "1.5-3.5 split: this that|");
}

TEST(TimedText, AnEmptyAnnotationOfElanIsNoPassage) {
  EXPECT_REFUSED(Listed("a.eaf", R"(<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_VALUE="1"/></TIME_ORDER>
                               <TIER><ANNOTATION/></TIER></ANNOTATION_DOCUMENT>)"),
                 "no tier has the speech");
}

TEST(TimedText, DamageGivesOrderedPassagesOrAnError) {
  const ScratchFolder folder;
  Random random(1, "timed");
  for (const auto& [name, whole] : std::map<std::string, std::string>{
           {"a.srt", kSrt}, {"a.vtt", kVtt}, {"a.TextGrid", kGrid}, {"a.eaf", kElan}}) {
    int refused = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = whole;
      const size_t place = random.Below(bytes.size());
      bytes.replace(place, trial % 2 == 0 ? bytes.size() : 1, 1, whole[random.Below(whole.size())]);
      try {
        for (const Passage& p : ReadTimedText(folder.Put(name, bytes)))
          EXPECT_TRUE(p.begin <= p.end && !p.text.empty());
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace jebena

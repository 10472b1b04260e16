// SubRip and WebVTT, which differ so little that one reader takes both.
#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/import_times.h"
#include "data/sentences.h"
#include "data/timed_text.h"

namespace jebena {
namespace {

constexpr std::string_view kArrow = "-->";

// In SubRip nothing is escaped, so any other text in angle brackets is text.
bool IsMarkup(std::string_view tag) {
  constexpr std::string_view kNames[] = {"b", "c", "font", "i", "lang", "rt", "ruby", "s", "u", "v"};
  if (tag.starts_with('/')) tag.remove_prefix(1);
  const std::string name = FoldCase(std::string(tag.substr(0, tag.find_first_of(" ."))));
  return std::ranges::count(kNames, name) > 0 || (name.find(':') != name.npos && imports::TryParseTime(name));
}

// A voice tag sets the speaker.
std::string WithoutMarkup(std::string_view line, std::string& speaker) {
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"&amp;", "&"},   {"&lt;", "<"},  {"&gt;", ">"},   {"&nbsp;", " "}, {"&lrm;", ""}, {"&rlm;", ""},
      {"&quot;", "\""}, {"&#39;", "'"}, {"&apos;", "'"}, {"\\N", " "},    {"\\h", " "},  {"<br>", " "}};
  std::string text;
  while (!line.empty()) {
    const auto* escape =
        std::ranges::find_if(kEscapes, [&](const auto& e) { return line.starts_with(e.first); });
    const size_t close = line.starts_with('<')     ? line.find('>')
                         : line.starts_with("{\\") ? line.find('}')
                                                   : line.npos;
    if (escape != std::end(kEscapes)) {
      text += escape->second;
      line.remove_prefix(escape->first.size());
    } else if (const std::string_view tag = line.substr(1, close - 1);
               close != line.npos && (line[0] == '{' || IsMarkup(tag))) {
      if (tag.starts_with("v ") || tag.starts_with("v.")) speaker = SplitFirstWord(tag).second;
      line.remove_prefix(close + 1);
    } else {
      text += line[0];
      line.remove_prefix(1);
    }
  }
  return TidyTranscript(text);
}

// Such as "[door slams]" or "(laughs)"; or it has no word at all.
bool DescribesASound(std::string_view text) {
  if (text.starts_with('-')) text = Trim(text.substr(1));
  const bool bracketed = text.find_first_of("[(") == 0 && text.find_first_of("])") == text.size() - 1;
  return bracketed || SpokenForm(std::string(text)).empty();
}

// "00:01:02,500 --> 00:01:04,000", and then perhaps the place on the screen.
std::optional<Passage> TimesOf(std::string_view line) {
  const size_t arrow = line.find(kArrow);
  if (arrow == line.npos || line.find(':') > arrow || std::isdigit(static_cast<unsigned char>(line[0])) == 0)
    return std::nullopt;
  const auto begin = imports::TryParseTime(std::string(Trim(line.substr(0, arrow)))),
             end = imports::TryParseTime(SplitFirstWord(Trim(line.substr(arrow + kArrow.size()))).first);
  if (!begin || !end)
    Fail("expected times such as 00:01:02,500 --> 00:01:04,000, but found {}", Excerpt(line));
  if (*end < *begin) Fail("the subtitle ends before it begins");
  return Passage{*begin, *end};
}

struct Cue {
  Passage times;
  std::vector<std::string> lines = {};
};

// A cue's text ends at a blank line. What comes between that and the next times is a number, a name, a note
// or a style; but in SubRip, which has only the numbers, it is more text.
std::vector<Cue> ReadCues(const std::string& file) {
  std::vector<Cue> cues;
  bool is_webvtt = false, in_text = false;
  ForEachUntrimmedLine(file, [&](const std::string& whole, int64_t number) {
    const std::string_view line = Trim(whole);
    is_webvtt |= number == 1 && line.starts_with("WEBVTT");
    if (const std::optional<Passage> times = TimesOf(line)) {
      if (in_text && !cues.back().lines.empty() && TryParse<int>(cues.back().lines.back()))
        cues.back().lines.pop_back();
      cues.push_back({*times});
      in_text = true;
    } else if (whole.empty() || (line.empty() && !is_webvtt)) {
      in_text = in_text && !is_webvtt;
    } else if (in_text && !line.empty()) {
      cues.back().lines.emplace_back(line);
    }
  });
  if (cues.empty()) Fail("{} has no times such as 00:01:02,500 --> 00:01:04,000", file);
  return cues;
}

}  // namespace

std::vector<Passage> ReadSubtitles(const std::string& file) {
  const std::vector<Cue> cues = ReadCues(file);
  // Automatic captions time each word, and roll: a cue shows the line before once more.
  const bool rolls = std::ranges::any_of(
      cues, [](const Cue& cue) { return Join(cue.lines, "").find("><c>") != std::string::npos; });
  std::vector<Passage> passages;
  std::string last;
  for (const Cue& cue : cues) {
    Passage passage = cue.times;
    for (const std::string& line : cue.lines) {
      const std::string text = WithoutMarkup(line, passage.speaker);
      const bool is_again = std::exchange(last, text) == text && rolls && &line == cue.lines.data();
      if (!is_again && !DescribesASound(text)) passage.text += (passage.text.empty() ? "" : " ") + text;
    }
    if (!DescribesASound(passage.text)) passages.push_back(std::move(passage));
  }
  return passages;
}

}  // namespace jebena

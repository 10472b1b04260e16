#include "data/timed_text.h"

#include <algorithm>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/import_rows.h"

namespace jebena {
namespace {

// Such as "phones", or "Ann - phones".
bool IsAboutTheSpeech(const Tier& tier) {
  constexpr std::string_view kNames[] = {"phone", "phones",  "phonemes", "letters", "syllables",  "marks",
                                         "notes", "comment", "comments", "gloss",   "translation"};
  const std::string name = FoldCase(tier.name);
  const size_t dash = name.rfind(" - ");
  return tier.is_dependent || std::ranges::count(kNames, name.substr(dash == name.npos ? 0 : dash + 3)) > 0;
}

double Seconds(const Tier& tier) {
  double seconds = 0;
  for (const Passage& passage : tier.passages) seconds += passage.end - passage.begin;
  return seconds;
}

double SecondsTogether(const Tier& a, const Tier& b) {
  double seconds = 0;
  for (auto one = a.passages.begin(), other = b.passages.begin();
       one != a.passages.end() && other != b.passages.end();) {
    seconds += std::max(std::min(one->end, other->end) - std::max(one->begin, other->begin), 0.0);
    ++(one->end < other->end ? one : other);
  }
  return seconds;
}

std::vector<Tier> SpokenTiers(std::vector<Tier> tiers, const std::string& wanted) {
  std::vector<std::string> all, names = Split(wanted, ",");
  for (const Tier& tier : tiers) all.push_back(tier.name);
  for (std::string& name : names) name = PlainText(std::string(Trim(name)));
  std::erase_if(tiers, [&](const Tier& tier) {
    return tier.passages.empty() ||
           (names.empty() ? IsAboutTheSpeech(tier) : std::ranges::count(names, tier.name) == 0);
  });
  if (tiers.empty()) Fail("no tier has the speech; --tiers can name some of: {}", Join(all, ", "));
  // One speaker may well only ever speak during the other's turns, but not for as long.
  for (auto tier = tiers.begin(); names.empty() && tier != tiers.end(); ++tier) {
    for (const Tier& other : std::span(tier + 1, tiers.end())) {
      if (SecondsTogether(*tier, other) > 0.6 * std::max(Seconds(*tier), Seconds(other))) {
        Fail(
            "the tiers {} and {} cover the same time, so they are not two speakers; name those that have the "
            "speech with --tiers",
            Excerpt(tier->name), Excerpt(other.name));
      }
    }
  }
  return tiers;
}

std::vector<Passage> InUtterances(const std::vector<Passage>& passages) {
  constexpr double kPause = 0.3, kLongEnough = 12, kTooLong = 25;
  const auto phrases =
      std::ranges::count_if(passages, [](const Passage& p) { return SplitWords(p.text).size() > 1; });
  if (10 * phrases > std::ssize(passages)) return passages;
  std::vector<Passage> joined;
  for (const Passage& word : passages) {
    const double gap = joined.empty() ? kPause : word.begin - joined.back().end;
    if (gap >= kPause || word.end - joined.back().begin > (gap > 0 ? kLongEnough : kTooLong)) {
      joined.push_back(word);
    } else {
      joined.back().end = word.end;
      joined.back().text += " " + word.text;
    }
  }
  return joined;
}

}  // namespace

bool IsSubtitles(const std::string& file) {
  return imports::EndingOf(file) == ".srt" || imports::EndingOf(file) == ".vtt";
}

bool IsTimedText(const std::string& file) {
  return IsSubtitles(file) || imports::EndingOf(file) == ".textgrid" || imports::EndingOf(file) == ".eaf";
}

std::vector<Passage> ReadTimedText(const std::string& file, const std::string& tiers) {
  std::vector<Passage> passages;
  if (IsSubtitles(file)) {
    passages = ReadSubtitles(file);
  } else {
    std::vector<Tier> all = imports::EndingOf(file) == ".eaf" ? ReadElan(file) : ReadTextGrid(file);
    for (const Tier& tier : InContext(file, [&] { return SpokenTiers(std::move(all), tiers); }))
      std::ranges::move(InUtterances(tier.passages), std::back_inserter(passages));
  }
  if (passages.empty()) Fail("{} has no text", file);
  std::ranges::stable_sort(passages, {}, &Passage::begin);
  return passages;
}

Passage Joined(std::span<const Passage> passages) {
  Passage all{0, -1};
  for (const Passage& passage : passages) all.text += (all.text.empty() ? "" : " ") + passage.text;
  return all;
}

std::vector<Passage> ReadUntimedText(const std::string& file) {
  std::vector<Passage> lines;
  ForEachLineOfWords(file, [&](const std::string& line) { lines.push_back({0, -1, line}); });
  return lines;
}

}  // namespace jebena

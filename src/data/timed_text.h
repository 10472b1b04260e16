// What is said when in a long recording: subtitles, Praat's TextGrids and ELAN's files. docs/alignment.md has
// the rules.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace jebena {

struct Passage {
  double begin = 0, end = 0;  // In seconds.
  std::string text = {}, speaker = {};
};

struct Tier {
  std::string name;
  std::vector<Passage> passages = {};  // In order; none is blank.
  bool is_dependent = false;           // It says more about another tier, as a translation does.
};

// SubRip or WebVTT, without markup and without the cues that only describe a sound.
std::vector<Passage> ReadSubtitles(const std::string& file);
// The interval tiers, from any of the forms in which Praat saves them.
std::vector<Tier> ReadTextGrid(const std::string& file);
std::vector<Tier> ReadElan(const std::string& file);

// These go by the file's ending.
bool IsSubtitles(const std::string& file);
bool IsTimedText(const std::string& file);
// All the speech, in order of its beginnings. Commas separate the names of the `tiers` that have it; given
// none, throws if the tiers cannot be speakers. Single words are joined up to their pauses.
std::vector<Passage> ReadTimedText(const std::string& file, const std::string& tiers = "");
// As one, from 0 to -1.
Passage Joined(std::span<const Passage> passages);
// A passage for each line of plain text, from 0 to -1.
std::vector<Passage> ReadUntimedText(const std::string& file);

}  // namespace jebena

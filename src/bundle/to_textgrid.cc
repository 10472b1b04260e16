#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "bundle/transcript.h"

namespace jebena {
namespace {

double OnTheGrid(double seconds) { return std::round(1e4 * seconds) / 1e4; }

std::string InQuotes(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

class GridWriter {
 public:
  explicit GridWriter(double length) : length_(std::max(OnTheGrid(length), 1e-4)) {}

  // Praat's intervals tile the whole time, and none may be empty. So one that would be joins the one before.
  void AddIntervals(const std::string& name, std::vector<Passage> passages) {
    std::ranges::stable_sort(passages, {}, &Passage::begin);
    std::vector<Passage> tiles;
    double reached = 0;
    for (const Passage& passage : passages) {
      const double begin = std::clamp(OnTheGrid(passage.begin), reached, length_),
                   end = std::clamp(OnTheGrid(passage.end), begin, length_);
      if (begin > reached) tiles.push_back({reached, begin});
      if (end > begin || tiles.empty()) {
        tiles.push_back({begin, std::max(end, 1e-4), passage.text});
      } else {
        tiles.back().text += (tiles.back().text.empty() ? "" : " ") + passage.text;
      }
      reached = tiles.back().end;
    }
    if (reached < length_) tiles.push_back({reached, length_});
    BeginTier("IntervalTier", name, "intervals", tiles.size());
    for (int number = 0; const Passage& tile : tiles) {
      tiers_ += fmt::format(
          "        intervals [{}]:\n            xmin = {}\n            xmax = {}\n            text = {}\n",
          ++number, tile.begin, tile.end, InQuotes(tile.text));
    }
  }

  void AddPoints(const std::string& name, const std::map<double, std::string>& points) {
    BeginTier("TextTier", name, "points", points.size());
    for (int number = 0; const auto& [time, text] : points)
      tiers_ += fmt::format("        points [{}]:\n            number = {}\n            mark = {}\n",
                            ++number, time, InQuotes(text));
  }

  std::string Text() const {
    return fmt::format(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {}\ntiers? "
        "<exists>\nsize = {}\nitem []:\n{}",
        length_, count_, tiers_);
  }

 private:
  void BeginTier(const char* kind, const std::string& name, const char* items, size_t size) {
    tiers_ += fmt::format(
        "    item [{}]:\n        class = \"{}\"\n        name = {}\n        xmin = 0\n        xmax = {}\n    "
        "    {}: size = {}\n",
        ++count_, kind, InQuotes(name), length_, items, size);
  }

  double length_;
  int count_ = 0;
  std::string tiers_;
};

}  // namespace

std::string ToTextGrid(const Transcript& transcript) {
  std::map<std::string, std::pair<std::vector<Passage>, std::vector<Passage>>> by_speaker;
  std::vector<Passage> marks;
  std::map<double, std::string> unsaid;
  for (const RecognizedWord& word : transcript.words) {
    if (word.mark == RecognizedWord::kNotHeard && word.end == word.begin) {
      std::string& text = unsaid[OnTheGrid(word.begin)];
      text += (text.empty() ? "" : " ") + word.text;
      continue;
    }
    auto& [words, parts] = by_speaker[word.speaker];
    words.push_back({word.begin, word.end, word.text});
    std::ranges::copy(word.parts, std::back_inserter(parts));
    if (word.mark != RecognizedWord::kNone) marks.push_back({word.begin, word.end, word.MarkName()});
  }
  for (const Passage& speech : transcript.unwritten) marks.push_back({speech.begin, speech.end, "unwritten"});

  if (by_speaker.empty()) by_speaker[""];
  GridWriter grid(transcript.length);
  for (const auto& [speaker, tiers] : by_speaker) {
    const std::string lead = speaker.empty() ? "" : speaker + " - ";
    grid.AddIntervals(lead + "words", tiers.first);
    if (!transcript.kind_of_parts.empty()) grid.AddIntervals(lead + transcript.kind_of_parts, tiers.second);
  }
  if (!marks.empty()) grid.AddIntervals("marks", marks);
  if (!unsaid.empty()) grid.AddPoints("not heard", unsaid);
  return grid.Text();
}

}  // namespace jebena

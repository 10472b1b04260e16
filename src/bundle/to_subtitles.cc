#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "bundle/transcript.h"
#include "letters/alphabet.h"

namespace jebena {
namespace {

std::string ClockTime(double seconds, char point) {
  const int64_t ms = std::llround(1000 * seconds);
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, point,
                     ms % 1000);
}

// Text that nobody says at any time gets none.
std::vector<Passage> CuesOf(const std::vector<RecognizedWord>& words) {
  constexpr size_t kLineLength = 42, kMostLines = 2;
  constexpr double kLongestPause = 0.7, kMostSeconds = 7;
  std::vector<Passage> cues;
  for (auto word = words.begin(); word != words.end();) {
    Passage cue{word->begin, word->end, "", word->speaker};
    const bool is_said = word->mark != RecognizedWord::kNotHeard;
    std::vector<std::string> lines = {word->text};
    for (++word; word != words.end() && !word[-1].ends_line; cue.end = word++->end) {
      if (word->begin - cue.end > kLongestPause || word->end - cue.begin > kMostSeconds ||
          word->speaker != cue.speaker)
        break;
      if (Characters(lines.back() + " " + word->text).size() <= kLineLength) {
        lines.back() += " " + word->text;
      } else if (lines.size() < kMostLines) {
        lines.push_back(word->text);
      } else {
        break;
      }
    }
    cue.text = Join(lines, "\n");
    if (is_said || cue.end > cue.begin) cues.push_back(std::move(cue));
  }
  return cues;
}

std::string EscapedForVtt(const std::string& text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return escaped;
}

}  // namespace

std::string ToSrt(const Transcript& transcript) {
  std::string text;
  for (int number = 0; const Passage& cue : CuesOf(transcript.words))
    text += fmt::format("{}\n{} --> {}\n{}\n\n", ++number, ClockTime(cue.begin, ','), ClockTime(cue.end, ','),
                        cue.text);
  return text;
}

std::string ToVtt(const Transcript& transcript) {
  std::string text = "WEBVTT\n\n";
  for (const Passage& cue : CuesOf(transcript.words)) {
    text += fmt::format("{} --> {}\n{}{}\n\n", ClockTime(cue.begin, '.'), ClockTime(cue.end, '.'),
                        cue.speaker.empty() ? "" : "<v " + EscapedForVtt(cue.speaker) + ">",
                        EscapedForVtt(cue.text));
  }
  return text;
}

}  // namespace jebena

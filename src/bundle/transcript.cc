#include "bundle/transcript.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "letters/alphabet.h"

namespace jebena {
namespace {

double InThousandths(double value) { return std::round(1000 * value) / 1000; }

std::string SrtTime(double seconds) {
  const int64_t ms = std::llround(1000 * seconds);
  return fmt::format("{:02}:{:02}:{:02},{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, ms % 1000);
}

}  // namespace

std::string Transcript::Text() const {
  std::string text;
  for (const RecognizedWord& word : words) text += (text.empty() ? "" : " ") + word.text;
  return text;
}

std::string ToJson(const Transcript& transcript, const std::string& file) {
  using Json = nlohmann::ordered_json;
  Json words = Json::array();
  for (const RecognizedWord& word : transcript.words) {
    words.push_back({{"word", word.text},
                     {"start", InThousandths(word.begin)},
                     {"end", InThousandths(word.end)},
                     {"confidence", InThousandths(word.confidence)}});
  }
  Json all = {{"version", 1},
              {"file", file},
              {"unit", transcript.of_image ? "pixels" : "seconds"},
              {"length", InThousandths(transcript.length)},
              {"text", transcript.Text()},
              {"words", words}};
  if (!transcript.language.empty()) all["language"] = transcript.language;
  // A file's name need not be UTF-8.
  return all.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::map<std::string, std::string> CtmRecordings(const std::vector<std::string>& files) {
  const auto one_word = [](std::string name) { return std::ranges::replace_if(name, IsSpace, '_'), name; };
  std::map<std::string, std::set<std::string>> by_stem;
  for (const std::string& file : files) by_stem[one_word(std::filesystem::path(file).stem())].insert(file);
  std::map<std::string, std::string> recordings;
  std::set<std::string> taken;
  for (const auto& [stem, namesakes] : by_stem) {
    for (const std::string& file : namesakes) {
      std::string name = namesakes.size() == 1 ? stem : one_word(file);
      while (!taken.insert(name).second) name += '_';
      recordings[file] = name;
    }
  }
  return recordings;
}

std::string ToCtm(const Transcript& transcript, const std::string& recording) {
  std::string lines;
  for (const RecognizedWord& word : transcript.words) {
    lines += fmt::format("{} 1 {:.2f} {:.2f} {} {:.2f}\n", recording, word.begin, word.end - word.begin,
                         word.text, word.confidence);
  }
  return lines;
}

std::string ToSrt(const Transcript& transcript) {
  constexpr size_t kLineLength = 42, kMostLines = 2;
  constexpr double kLongestPause = 0.7, kMostSeconds = 7;
  std::string text;
  int number = 0;
  for (auto word = transcript.words.begin(); word != transcript.words.end();) {
    const double begin = word->begin;
    double end = word->end;
    std::vector<std::string> lines = {word->text};
    for (++word; word != transcript.words.end(); end = word++->end) {
      if (word->begin - end > kLongestPause || word->end - begin > kMostSeconds) break;
      if (Characters(lines.back() + " " + word->text).size() <= kLineLength) {
        lines.back() += " " + word->text;
      } else if (lines.size() < kMostLines) {
        lines.push_back(word->text);
      } else {
        break;
      }
    }
    text += fmt::format("{}\n{} --> {}\n{}\n\n", ++number, SrtTime(begin), SrtTime(end), Join(lines, "\n"));
  }
  return text;
}

}  // namespace jebena

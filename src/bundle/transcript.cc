#include "bundle/transcript.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

using OrderedJson = nlohmann::ordered_json;

double InThousandths(double value) { return std::round(1000 * value) / 1000; }

// A file's name need not be UTF-8.
std::string Dump(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson ListOf(const std::vector<Passage>& passages) {
  OrderedJson list = OrderedJson::array();
  for (const Passage& passage : passages) {
    OrderedJson& item = list.emplace_back();
    if (!passage.text.empty()) item["name"] = passage.text;
    item["start"] = InThousandths(passage.begin);
    item["end"] = InThousandths(passage.end);
  }
  return list;
}

}  // namespace

std::string Transcript::Text() const {
  std::string text;
  for (const RecognizedWord& word : words) text += (text.empty() ? "" : " ") + word.text;
  return text;
}

// The words are written one by one, since as a tree they would take ten times the memory.
std::string ToJson(const Transcript& transcript, const std::string& file) {
  std::string text = Dump({{"version", 1},
                           {"file", file},
                           {"unit", transcript.of_image ? "pixels" : "seconds"},
                           {"length", InThousandths(transcript.length)},
                           {"text", transcript.Text()}});
  text.pop_back();
  text += ",\"words\":[";
  for (const RecognizedWord& word : transcript.words) {
    OrderedJson item = {{"word", word.text},
                        {"start", InThousandths(word.begin)},
                        {"end", InThousandths(word.end)},
                        {"confidence", InThousandths(word.confidence)}};
    if (word.mark != RecognizedWord::kNone) item["mark"] = word.MarkName();
    if (!word.speaker.empty()) item["speaker"] = word.speaker;
    if (!transcript.kind_of_parts.empty()) item[transcript.kind_of_parts] = ListOf(word.parts);
    text += (&word == transcript.words.data() ? "" : ",") + Dump(item);
  }
  text += "]";
  if (!transcript.language.empty()) text += ",\"language\":" + Dump(transcript.language);
  if (!transcript.kind_of_parts.empty()) text += ",\"unwritten\":" + Dump(ListOf(transcript.unwritten));
  text += "}\n";
  return text;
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
                         Join(SplitWords(word.text), "_"), word.confidence);
  }
  return lines;
}

void CheckTranscriptFormat(const std::string& format) {
  if (format != "text" && format != "json" && format != "ctm" && !HoldsOneRecording(format))
    Fail("--format takes text, json, ctm, srt, vtt or textgrid, not {}", Excerpt(format));
}

bool HoldsOneRecording(const std::string& format) {
  return format == "srt" || format == "vtt" || format == "textgrid";
}

std::string FormatTranscript(const Transcript& transcript, const std::string& format, const std::string& file,
                             const std::string& recording) {
  if (format == "json") return ToJson(transcript, file);
  if (format == "text") return transcript.Text() + "\n";
  if (transcript.of_image)
    Fail("an image has no times for --format={}; json gives the words' places", format);
  if (format == "ctm") return ToCtm(transcript, recording);
  return format == "srt" ? ToSrt(transcript) : format == "vtt" ? ToVtt(transcript) : ToTextGrid(transcript);
}

}  // namespace jebena

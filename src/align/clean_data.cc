#include "align/clean_data.h"

#include "base/lines.h"
#include "base/text.h"
#include "decoder/word_errors.h"

namespace jebena {
namespace {

std::map<std::string, std::vector<RecognizedWord>> ReadHeardWords(const std::string& ctm) {
  std::map<std::string, std::vector<RecognizedWord>> heard;
  ForEachLine(ctm, [&](const std::string& line) {
    const std::vector<std::string> fields = SplitWords(line);
    if (fields.size() < 5) Fail("expected an utterance, a channel, a start, a duration and a word");
    const auto begin = Parse<double>(fields[2]), duration = Parse<double>(fields[3]);
    std::vector<RecognizedWord>& words = heard[fields[0]];
    if (!(duration >= 0 && begin >= (words.empty() ? 0 : words.back().begin) &&
          std::isfinite(begin + duration)))
      Fail("the times are negative or out of order");
    // Rounding may carry a word into the next.
    if (!words.empty()) words.back().end = std::min(words.back().end, begin);
    words.push_back({fields[4], begin, begin + duration});
  });
  return heard;
}

}  // namespace

Transcript Reconcile(std::span<const std::string> written, std::span<const RecognizedWord> heard,
                     const std::string& unknown, double seconds) {
  std::vector<std::string> texts;
  for (const RecognizedWord& word : heard) texts.push_back(word.text);
  Transcript alignment{.words = {}, .length = seconds};
  double reached = 0;
  AlignTexts(written, texts, "", [&](const std::string& said, const std::string& found) {
    RecognizedWord word{said, reached, reached};
    if (!found.empty()) {
      word.begin = heard.front().begin, reached = word.end = heard.front().end;
      heard = heard.subspan(1);
    }
    if (said.empty()) return alignment.unwritten.push_back({word.begin, word.end});
    if (said != found) word.mark = found == unknown ? RecognizedWord::kUnknown : RecognizedWord::kNotHeard;
    alignment.words.push_back(std::move(word));
  });
  if (!alignment.words.empty()) alignment.words.back().ends_line = true;
  return alignment;
}

CleanedData CleanData(const DataDir& data, const std::string& ctm, const std::string& unknown) {
  for (const char* file : {"text", "wav.scp", "utt2dur"}) {
    if (!data.Has(file)) Fail("the data directory has no {}", file);
  }
  auto heard = ReadHeardWords(ctm);
  CleanedData cleaned{.data = {}, .left_out = "utterance\tbegin\tend\twritten\n"};
  auto& files = cleaned.data.files;
  for (const auto& [id, text] : data.files.at("text")) {
    const auto seconds = Parse<double>(data.files.at("utt2dur").at(id));
    const Cuts cuts = CutWhereTheyAgree(Reconcile(SplitWords(text), heard[id], unknown, seconds));
    const std::string recording = data.IdOf(id, KeyKind::kRecording);
    const double offset =
        data.Has("segments") ? Parse<double>(SplitWords(data.files.at("segments").at(id))[1]) : 0;
    for (int number = 0; const Passage& kept : cuts.kept) {
      const std::string part = fmt::format("{}-{:03}", id, ++number);
      files["segments"][part] =
          fmt::format("{} {:.2f} {:.2f}", recording, offset + kept.begin, offset + kept.end);
      files["text"][part] = kept.text;
      files["utt2spk"][part] = data.utt2spk().at(id);
      cleaned.seconds_kept += kept.end - kept.begin;
    }
    for (const Passage& lost : cuts.left_out)
      cleaned.left_out +=
          TsvRow({id, fmt::format("{:.2f}", lost.begin), fmt::format("{:.2f}", lost.end), lost.text});
    cleaned.seconds_before += seconds;
  }
  if (files.empty()) Fail("no part of any transcript is among the words of {}", ctm);
  for (const DataFile& file : DataFiles()) {
    if (file.keys == KeyKind::kUtterance || file.from_audio || !data.Has(file.name)) continue;
    for (const std::string& key : cleaned.data.Ids(file.keys))
      files[file.name][key] = data.files.at(file.name).at(key);
  }
  return cleaned;
}

}  // namespace jebena

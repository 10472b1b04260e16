#include "report/decoding_record.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "jobs/logged_command.h"
#include "report/log_text.h"

namespace jebena {
namespace {

std::string RateLine(const std::string& file) {
  if (!FileExists(file)) return "";
  const std::string text = ReadFile(file);
  return text.substr(0, text.find(']') + 1);
}

// The scoring leaves a file wer_WEIGHT_PENALTY for each try.
void FindLmWeight(DecodingRecord& record) {
  std::map<int, double> errors;
  for (const auto& entry : std::filesystem::directory_iterator(record.folder)) {
    const std::vector<std::string> parts = Split(entry.path().filename().string(), "_");
    const auto weight = parts.size() > 1 && parts[0] == "wer" ? TryParse<int>(parts[1]) : std::nullopt;
    if (weight)
      errors[*weight] = std::fmin(errors.try_emplace(*weight, NAN).first->second,
                                  NumberFollowing("[ ", RateLine(entry.path())));
  }
  const std::string best = ReadFile(record.folder + "/scoring_kaldi/best_wer");
  const double weight = NumberFollowing("wer_", best.substr(best.rfind('/') + 1));
  if (errors.empty() || !(weight >= errors.begin()->first && weight <= errors.rbegin()->first)) return;
  const int chosen = record.lm_weight.emplace(static_cast<int>(weight));
  const double least = errors[chosen];
  if (errors.size() < 3 ||
      std::ranges::count_if(errors, [&](const auto& at) { return at.second <= least; }) > 1)
    return;
  if (chosen == errors.begin()->first) record.edge = DecodingRecord::kLowest;
  if (chosen == errors.rbegin()->first) record.edge = DecodingRecord::kHighest;
}

std::pair<Transcripts, Transcripts> ScoredTexts(const std::string& folder) {
  auto scoring = LoggedCommand::Find(folder + "/scoring_kaldi/log/score.log", "score-lattices");
  const size_t argument = scoring ? 1 : 0;
  const std::string hypotheses = folder + (scoring ? "/scoring_kaldi/best.txt" : "/text");
  if (!scoring) scoring = LoggedCommand::Find(folder + "/log/score.log", "letter-score");
  if (!scoring || scoring->arguments.size() <= argument)
    Fail("no log names the transcripts that were scored");
  const std::string& table = scoring->arguments[argument];
  return {ReadTranscripts("ark:" + scoring->Locate(table.substr(table.find(':') + 1))),
          ReadTranscripts("ark:" + hypotheses)};
}

}  // namespace

std::optional<DecodingRecord> DecodingRecord::Read(const std::string& folder) {
  DecodingRecord record{folder, RateLine(folder + "/scoring_kaldi/best_wer"),
                        RateLine(folder + "/scoring_kaldi/best_cer")};
  if (record.word_line.empty()) return std::nullopt;
  FindLmWeight(record);
  record.tuned_elsewhere = FileExists(folder + "/scoring_kaldi/tuned_on");
  return record;
}

DecodingErrors DecodingErrors::Of(const DecodingRecord& decoding, int worst_count) {
  constexpr int kReplications = 2000;
  const auto [references, hypotheses] = ScoredTexts(decoding.folder);
  const auto hypothesis_of = [texts = &hypotheses](const std::string& key) {
    const std::vector<std::string>* words = FindTranscript(*texts, key);
    return words != nullptr ? WordSpan(*words) : WordSpan();
  };
  std::vector<WordErrors> errors;
  std::vector<int> order;
  WordErrors all;
  for (const auto& reference : references) {
    order.push_back(static_cast<int>(errors.size()));
    errors.emplace_back().Add(reference.value, hypothesis_of(reference.key));
    all.Add(reference.value, hypothesis_of(reference.key));
  }
  if (all.Headline() != decoding.word_line) Fail("the transcripts have changed since they were scored");

  DecodingErrors result{BootstrapInterval(errors, kReplications)};
  std::ranges::stable_sort(order, {}, [&](int i) { return std::pair(-errors[i].total(), errors[i].words); });
  for (const int i : order) {
    if (errors[i].total() == 0 || std::ssize(result.worst) == worst_count) break;
    const auto& reference = references[i];
    result.worst.push_back({reference.key, errors[i], {}});
    AlignTexts(reference.value, hypothesis_of(reference.key), "",
               [&](const std::string& said, const std::string& heard) {
                 result.worst.back().pairs.emplace_back(said, heard);
               });
  }
  return result;
}

}  // namespace jebena

#include "hmm/goodness.h"

#include <cmath>

#include "base/lines.h"
#include "base/text.h"
#include "hmm/alignment.h"

namespace jebena {

PronunciationScorer::PronunciationScorer(const TransitionModel& model, const std::string& phone_map,
                                         std::vector<int> skipped)
    : model_(model), skipped_(std::move(skipped)) {
  if (!phone_map.empty()) {
    ForEachLine(phone_map, [&](const std::string& line) {
      const auto [from, to] = SplitFirstWord(line);
      const int phone = new_phones_[Parse<int>(from)] = Parse<int>(to);
      if (phone < 0 || phone > model.num_ids()) Fail("{} cannot be the number of a phone", phone);
    });
  }
  for (int id = 1; id <= model.num_ids(); ++id) {
    const size_t phone = Mapped(model.Phone(id));
    pdfs_.resize(std::max(pdfs_.size(), phone + 1));
    pdfs_[phone].insert(model.Pdf(id));
  }
}

int PronunciationScorer::Mapped(int phone) const {
  if (new_phones_.empty()) return phone;
  if (!new_phones_.contains(phone)) Fail("--phone-map lacks the phone {}", phone);
  return new_phones_.at(phone);
}

std::vector<float> PronunciationScorer::MeanLogs(ConstMatrixView posteriors) const {
  constexpr float kOfSkippedPhone = -10;
  std::vector<float> means;
  for (const std::set<int>& pdfs : pdfs_) {
    double logs = 0;
    for (int t = 0; t < posteriors.rows(); ++t) {
      double sum = 0;
      for (const int pdf : pdfs) sum += posteriors(t, pdf);
      logs += std::log(sum);
    }
    const bool is_skipped = std::ranges::count(skipped_, means.size()) > 0;
    means.push_back(is_skipped ? kOfSkippedPhone : static_cast<float>(logs / posteriors.rows()));
  }
  return means;
}

std::vector<PronunciationScorer::Score> PronunciationScorer::Scores(std::span<const int> alignment,
                                                                    ConstMatrixView posteriors) const {
  if (posteriors.cols() != model_.num_pdfs() || posteriors.rows() != std::ssize(alignment)) {
    Fail("there are {} frames of {} posteriors, for an alignment of {} frames and a model of {} pdfs",
         posteriors.rows(), posteriors.cols(), alignment.size(), model_.num_pdfs());
  }
  std::vector<Score> scores;
  for (const PhoneSegment& segment : SplitIntoPhones(model_, alignment).segments) {
    const int phone = Mapped(segment.phone);
    if (std::ranges::count(skipped_, phone) > 0) continue;
    const std::vector<float> logs = MeanLogs(posteriors.Rows(segment.begin, segment.length));
    std::vector<float> features = {static_cast<float>(phone)};
    features.insert(features.end(), logs.begin(), logs.end());
    for (const float other : logs) features.push_back(logs[phone] - other);
    scores.push_back({phone, logs[phone] - std::ranges::max(logs), std::move(features)});
  }
  return scores;
}

}  // namespace jebena

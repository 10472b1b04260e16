// The goodness of pronunciation (Hu, Qian, Soong and Wang, "Improved mispronunciation detection with deep
// neural network trained acoustic models and transfer learning based logistic regression classifiers", 2015).
//
// A phone's posterior in a frame is the sum of those of the pdfs that it can have, and L(q) is the mean of
// its log over the frames of an aligned phone p. The goodness of p is L(p) - max over q of L(q).
#pragma once

#include <map>
#include <set>

#include "hmm/transition_model.h"
#include "matrix/matrix.h"

namespace jebena {

class PronunciationScorer {
 public:
  struct Score {
    int phone;
    float goodness;
    std::vector<float> features;  // p; L(q) for each q from 0; and L(p) - L(q) for each.
  };

  // `phone_map` is a file with each phone's new number, or empty. The new phones of `skipped` get no score,
  // and L = -10.
  PronunciationScorer(const TransitionModel& model, const std::string& phone_map, std::vector<int> skipped);

  // `posteriors` has a column for each pdf.
  std::vector<Score> Scores(std::span<const int> alignment, ConstMatrixView posteriors) const;

 private:
  int Mapped(int phone) const;
  std::vector<float> MeanLogs(ConstMatrixView posteriors) const;

  const TransitionModel& model_;
  std::map<int, int> new_phones_;
  std::vector<int> skipped_;
  std::vector<std::set<int>> pdfs_;  // By new phone.
};

}  // namespace jebena

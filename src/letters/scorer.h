// From audio, or an image, to a letter model's scores.
#pragma once

#include "letters/letter_model.h"
#include "model/inference.h"

namespace jebena {

class LetterScorer {
 public:
  // Takes the model's network, and leaves the rest of it.
  LetterScorer(Device& device, LetterModel& model);
  // Shares the other's network, and may serve another thread.
  LetterScorer(Device& device, const LetterScorer& other)
      : features_(other.features_), longest_input_(other.longest_input_), network_(device, other.network_) {}

  // Raw scores, with a column per label. Audio too short for one frame gives no rows.
  Matrix Scores(Audio audio);
  // The same of what ComputeFeatures or ImageFeatures gave.
  Matrix ScoresOfFeatures(const Matrix& features);
  // Of a file of the kind that the model reads.
  Matrix ScoresOfFile(const std::string& file);
  const FeatureSettings& features() const { return features_; }
  Inference& network() { return network_; }
  // Whether a frame's scores are known before the utterance ends.
  bool CanStream() const;

 private:
  FeatureSettings features_;
  int longest_input_;
  Inference network_;
};

// Writes the scores of a data directory's utterances. What is unreadable is listed, and is an Error at the
// end unless `skip_bad`, when it gets a matrix with no rows so that its words count as errors.
void ScoreDataDir(LetterScorer& scorer, const std::string& folder, const std::string& specifier,
                  bool skip_bad);

}  // namespace jebena

// What a Stream needs of a model that scores each frame as soon as its context has come.
#pragma once

#include "bundle/transcript.h"
#include "matrix/matrix.h"

namespace jebena {

class LiveSearch {
 public:
  struct Guess {
    std::vector<std::string> words;
    int frames_of_pause;  // At the end.
  };

  virtual ~LiveSearch() = default;

  virtual double frame_seconds() const = 0;
  // If it is not 0, the scores depend on the search so far, and so must be asked for in blocks of so many
  // samples.
  virtual size_t block_samples() const { return 0; }
  // Takes samples at the model's rate, and gives the frames that have become known. These go on across
  // utterances.
  virtual Matrix Scores(std::span<const float> samples, bool ends) = 0;

  virtual void Advance(ConstMatrixView scores) = 0;
  virtual Guess BestSoFar() const = 0;
  // Ends the utterance, and begins the next. Times count from its start.
  virtual std::vector<RecognizedWord> Finish() = 0;
};

}  // namespace jebena

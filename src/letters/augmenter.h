// Random changes to training utterances. Those of the signal come first, then those of the spectrogram, then
// those of the features, each in the order given.
#pragma once

#include <string>
#include <vector>

#include "letters/augmentation_spec.h"
#include "letters/clips.h"
#include "letters/letter_features.h"

namespace jebena {

// One use of one utterance. It decides every choice, so lengths can be known without the audio.
struct Occasion {
  Random random;
  double progress = 0;
  int least_frames = 1;  // A faster tempo stops here.
};

class Augmenter {
 public:
  Augmenter(const std::string& specs, FeatureSettings settings);
  // Reads every noise of the overlays now; otherwise a bad one shows only when it is drawn.
  void CheckNoises() const;

  // If not, OfFeatures can start from the plain features.
  bool NeedsSignal(const Occasion& occasion) const;
  // All the steps, from what ToSignal gives to features.
  Matrix OfSignal(std::vector<float> signal, const Occasion& occasion) const;
  Matrix OfFeatures(Matrix features, const Occasion& occasion) const;
  // The steps of one domain. A signal is one column.
  Matrix Apply(AugmentationSpec::Domain domain, Matrix values, const Occasion& occasion) const;

  int Frames(int frames, const Occasion& occasion) const;
  int MostFrames(int frames) const;

 private:
  class Choices;
  struct Step {
    AugmentationSpec spec;
    std::vector<Clip> noises;
  };

  void Change(const Step& step, const Choices& choices, Matrix& values) const;
  int NewLength(const AugmentationSpec& spec, int frames, const Choices& choices) const;
  std::vector<float> Noise(const Step& step, const Choices& choices, size_t length) const;

  FeatureSettings settings_;
  std::vector<Step> steps_;
};

}  // namespace jebena

// DeepSpeech's notation for augmentations: "tempo[p=0.5,factor=1:1.2~0.1]". docs/letters.md lists them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/random.h"

namespace jebena {

// "v", "v~r", "a:b" or "a:b~r": uniform within r of a centre that moves from a to b over the training.
struct ValueRange {
  static ValueRange Parse(const std::string& text);

  double Draw(Random random, double progress) const;
  double Least() const;
  double Most() const;

  double start = 0, end = 0, radius = 0;
};

struct AugmentationSpec {
  enum Kind {
    kOverlay,
    kReverb,
    kResample,
    kVolume,
    kPitch,
    kTempo,
    kFrequencyMask,
    kTimeMask,
    kDropout,
    kAdd,
    kMultiply,
    kSlant,
    kStretch,
    kZoom,
    kContrast
  };
  enum Domain { kSignal, kSpectrogram, kFeatures, kImage };

  Kind kind = kOverlay;
  Domain domain = kSignal;
  std::string source;                        // Of an overlay.
  std::map<std::string, ValueRange> values;  // Every number that the kind has, and p.
};

// Any number of them, between spaces. Refuses unknown names and keys, and ranges that leave a key's limits.
// Images have kinds of their own, and those that act on features.
std::vector<AugmentationSpec> ParseAugmentations(std::string_view text, bool of_images = false);

}  // namespace jebena

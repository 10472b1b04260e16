// From a table of audio to a table of features: the work of compute-mfcc-feats and compute-fbank-feats.
#pragma once

#include <string>

#include "feat/audio_source.h"
#include "feat/feature_writer.h"
#include "feat/mel_features.h"

namespace jebena {

struct ExtractionOptions {
  explicit ExtractionOptions(MelKind kind) : mel(kind) {}
  void Register(Options& options);

  MelOptions mel;
  AudioSourceOptions source;
  FeatureWriterOptions writer;
  int channel = -1;
  bool allow_downsample = false, allow_upsample = false;
  bool subtract_mean = false;
  float min_duration = 0;
  std::string durations_specifier;
};

void ExtractFeatures(const ExtractionOptions& options, const std::string& audio_specifier,
                     const std::string& feature_specifier);

}  // namespace jebena

// From a table of audio to a table of what a pretrained encoder makes of it: the work of
// compute-encoder-feats.
#pragma once

#include "device/device.h"
#include "feat/audio_source.h"
#include "feat/feature_writer.h"

namespace jebena {

struct EncoderFeatureOptions {
  void Register(Options& options);

  int layer = -1;
  bool pad = true;
  AudioSourceOptions source;
  FeatureWriterOptions writer;
  DeviceOptions device;
};

void ExtractEncoderFeatures(const EncoderFeatureOptions& options, const std::string& model,
                            const std::string& audio_specifier, const std::string& feature_specifier);

}  // namespace jebena

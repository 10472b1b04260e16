// A bundle of the kind "whisper" has the model's own files in am/, and its language and beam in
// conf/whisper.conf.
#pragma once

#include "bundle/recognizer.h"
#include "whisper/setup.h"

namespace jebena {

// As transformers saves it. The names of the files begin with `folder`.
void WriteWhisper(const WhisperSetup& setup, Network network, bool int8, const std::string& folder,
                  BundleWriter& writer);
void WriteWhisperBundle(const WhisperSetup& setup, Network network, int beam, bool int8,
                        BundleWriter& writer);

std::unique_ptr<Recognizer> OpenWhisperRecognizer(const BundleFolder& bundle, Device& device,
                                                  const RecognizerOptions& options);

}  // namespace jebena

// From a file to its words, with any kind of bundle.
//
//   const auto device = OpenDevice({});
//   const auto recognizer = OpenRecognizer(BundleFolder::Open("model"), *device);
//   const std::string text = recognizer->Transcribe("talk.mp3").Text();
#pragma once

#include <memory>

#include "bundle/folder.h"
#include "bundle/transcript.h"
#include "device/device.h"

namespace jebena {

class Recognizer {
 public:
  virtual ~Recognizer() = default;

  // The result depends neither on the file's name nor on earlier files.
  virtual Transcript Transcribe(const std::string& file) = 0;
};

struct RecognizerOptions {
  void Register(Options& options);

  // For Whisper. Empty, or 0, for what the bundle has.
  std::string language = {};
  int beam = 0;
};

// The device must outlive it.
std::unique_ptr<Recognizer> OpenRecognizer(const BundleFolder& bundle, Device& device,
                                           const RecognizerOptions& options = {});

// Prints each file's transcript in a format of FormatTranscript. A bad file is named and passed over, and is
// an Error at the end.
void TranscribeFiles(const std::string& bundle, const std::vector<std::string>& files,
                     const std::string& format, const DeviceOptions& device_options,
                     const RecognizerOptions& options);

}  // namespace jebena

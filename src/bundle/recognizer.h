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
#include "feat/audio_stream.h"

namespace jebena {

class LiveSearch;

class Recognizer {
 public:
  virtual ~Recognizer() = default;

  // The result depends neither on the file's name nor on earlier files.
  virtual Transcript Transcribe(const Recording& audio) = 0;
  // That the model works at; 0 if it reads images.
  virtual int rate() const = 0;
  // Another, which shares the model's memory and may serve another thread. This one must be idle meanwhile.
  virtual std::unique_ptr<Recognizer> Twin(Device& device) const = 0;
  // For a Stream. Null if the model needs the end of an utterance before it can score the beginning.
  virtual std::unique_ptr<LiveSearch> Listen();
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

// Loading finds parts that do not fit each other, while the user can still mend that.
void CommitIfItLoads(BundleWriter& writer);

// Prints each file's transcript in a format of FormatTranscript. A bad file is named and passed over, and is
// an Error at the end.
void TranscribeFiles(const std::string& bundle, const std::vector<std::string>& files,
                     const std::string& format, const DeviceOptions& device_options,
                     const RecognizerOptions& options);

}  // namespace jebena

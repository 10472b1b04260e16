// jebena transcribe --live.
#pragma once

#include "bundle/stream.h"

namespace jebena {

struct LiveOptions {
  void Register(Options& options);

  bool is_live = false;
  int raw_rate = 0;
  double pause = Stream::kUsualPause;
};

// Prints each utterance when it has ended. The words before that are drawn on a terminal, and are lines of
// their own in JSON.
void TranscribeLive(const std::string& bundle, const std::string& source, const std::string& format,
                    const DeviceOptions& device_options, const RecognizerOptions& options,
                    const LiveOptions& live);

}  // namespace jebena

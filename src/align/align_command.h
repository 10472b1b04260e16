// What jebena align does.
#pragma once

#include "data/imports.h"
#include "device/device.h"

namespace jebena {

struct AlignCommand {
  void Register(Options& options);

  // Whether the second argument is a corpus, and not one recording.
  static bool IsCorpus(const std::string& source);
  // Prints the alignment.
  void AlignFile(const std::string& bundle, const std::string& audio, const std::string& text) const;
  // A bad utterance is named and passed over, and is an Error at the end.
  void AlignCorpus(const std::string& bundle, const std::string& corpus, const std::string& folder) const;

  std::string format = "textgrid";
  ImportOptions reading;
  DeviceOptions device;
};

}  // namespace jebena

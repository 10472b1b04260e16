// All that determines a training by epochs, in words, so that a change can be named.
#pragma once

#include <map>
#include <string>

#include "train/epochs/epoch_options.h"

namespace jebena {

struct DevSet {
  std::string name;
  Utterances utterances;
};

// Whether a training can go on with another proportion.
inline bool HasAdjustableDropout(const Component& component) {
  return !component.is_kaldis() && component.settings.Has("dropout-proportion");
}

struct RunSettings {
  // What a run that goes on under other settings must begin again.
  struct Change {
    bool rate = false, batches = false, optimizer = false;
  };

  static RunSettings Of(const EpochOptions& options, const LetterModel& initial, const Utterances& training,
                        const std::vector<DevSet>& dev);
  // Logs the new values. Throws, naming the differences, if a run under `old` cannot go on under these.
  Change ChangeFrom(const RunSettings& old) const;

  static RunSettings Read(Reader& in);
  void Write(Writer& out) const;
  bool operator==(const RunSettings&) const = default;

  std::map<std::string, std::string> fixed, adjustable;
};

}  // namespace jebena

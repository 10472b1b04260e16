// Features on disk, a file for each clip, named by a hash of its audio and of the settings. The cache only
// answers questions about a clip that the caller already has, so it cannot decide what an epoch sees. A file
// appears whole or not at all, and all its writers write the same bytes, so jobs share a cache without locks.
// An entry that fails its checksum counts as absent.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/content_hash.h"
#include "letters/letter_features.h"

namespace jebena {

struct AudioFacts {
  int32_t samples = 0;             // After resampling.
  int32_t rate = 0, channels = 0;  // Of the source.
};

struct Finding {
  ContentHash audio;
  AudioFacts facts;
  int32_t unused = 0;
};

// All methods may be called from any thread.
class FeatureCache {
 public:
  // With no folder, nothing is kept.
  FeatureCache(std::string folder, const FeatureSettings& settings);

  bool is_open() const { return !folder_.empty(); }
  // Reads only the start of the entry.
  std::optional<AudioFacts> Facts(const ContentHash& audio) const;
  std::optional<Matrix> Features(const ContentHash& audio) const;
  // If the entry cannot be written, as on a full disk, warns once and goes on.
  void Store(const ContentHash& audio, const AudioFacts& facts, const Matrix& features) const;

  // What a look at each clip of a list found, under the list's StampOf. It spares the jobs of every round of
  // a training from reading the whole corpus.
  std::optional<std::vector<Finding>> Findings(const ContentHash& stamp, size_t clips) const;
  void Store(const ContentHash& stamp, const std::vector<Finding>& findings) const;

 private:
  void Write(const ContentHash& key, std::string_view first, std::string_view second) const;
  std::string PathOf(const ContentHash& audio) const;

  std::string folder_;
  ContentHash settings_;
  mutable std::atomic<bool> warned_ = false;
};

}  // namespace jebena

// One pass over a set's audio or images and its text, which measures it and finds what cannot be used.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "data/imports.h"

namespace jebena {

using Counts = std::map<std::string, int64_t>;

struct SurveyedUtterance {
  std::string id, text, speaker;
  double seconds = 0;
  int rate = 0;
  bool mixed = false;         // From several channels.
  uint64_t identity = 0;      // The same for the same samples, or with headers only, for the same file.
  int width = 0, height = 0;  // Of a line's image.
};

struct Survey {
  // With `headers_only`, audio is decoded only if its header cannot be read. Transcripts that cannot belong
  // to their audio are unfit only `for_training`: to drop them from a test set would flatter the score.
  Survey(const ImportedData& set, bool for_training, bool headers_only, ThreadPool& pool);

  std::vector<SurveyedUtterance> usable;
  // The others, by id, with their causes: audio that cannot be read, and utterances unfit to train on.
  KeyedLines bad, unfit;

  // Of the usable ones.
  double seconds = 0;
  Counts words, letters;
  std::map<int, double> seconds_by_rate;
  bool of_images = false;
};

// The recordings that lie in the folders of the sets' own, and that none of the sets uses.
struct UnusedAudio {
  UnusedAudio(const std::vector<const DataDir*>& sets, ThreadPool& pool);

  int64_t count = 0;
  double seconds = 0;  // Of very many, an estimate from a sample.
};

}  // namespace jebena

// The scores of a decoding, and the errors behind them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decoder/bootstrap.h"

namespace jebena {

struct DecodingRecord {
  // Nothing unless the folder has been scored.
  static std::optional<DecodingRecord> Read(const std::string& folder);

  std::string folder;
  // "%WER 5.17 [ 40 / 773, 2 ins, 7 del, 31 sub ]". Only letter models have the second.
  std::string word_line = {}, character_line = {};
  // Of lattices. It is at an edge if it is the lowest or highest that was tried, and no other did as well.
  std::optional<int> lm_weight = {};
  enum { kInside, kLowest, kHighest } edge = kInside;
  bool tuned_elsewhere = false;
};

struct DecodingErrors {
  struct Utterance {
    std::string key;
    WordErrors errors;
    std::vector<std::pair<std::string, std::string>> pairs;  // Reference and hypothesis; "" in a gap.
  };

  // Throws if the transcripts are gone, or are no longer those that were scored.
  static DecodingErrors Of(const DecodingRecord& decoding, int worst_count);

  RateInterval interval;
  std::vector<Utterance> worst = {};
};

}  // namespace jebena

// What there is to say about surveyed data.
#pragma once

#include <string>
#include <vector>

#include "check/survey.h"

namespace jebena {

struct Remarks {
  std::vector<std::string> facts, warnings;
};

// Hours, speakers, lengths, sample rates, words and letters. `rate` is the one that the model will work at.
void DescribeSet(const Survey& set, const KeyedLines& origins, int rate, Remarks& remarks);
// What a test set shares with the training set, and what it has that the other lacks.
void CompareSets(const Survey& train, const Survey& test, const KeyedLines& test_origins, Remarks& remarks);

constexpr double kLeastSecondsOfSpeech = 3600;

// The speech of a corpus that is not trained on.
struct OtherSpeech {
  double test_seconds = 0, unused_seconds = 0;
  int64_t unused_recordings = 0;
};

// What so much speech can support. `parameters` are those of the network that is planned, or 0.
void JudgeAmount(double seconds, double parameters, Remarks& remarks, const OtherSpeech& other = {});

}  // namespace jebena

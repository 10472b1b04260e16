// Recognises audio as it arrives.
//
//   Stream stream(*recognizer, 16000);
//   for (const Transcript& utterance : stream.Feed(samples)) ...     and stream.Partial() for the rest
//   for (const Transcript& utterance : stream.Finish()) ...
#pragma once

#include "bundle/recognizer.h"
#include "feat/resampler.h"

namespace jebena {

class Listener;

// The utterances do not depend on how the samples are cut into blocks. Their times count from the beginning
// of the stream, and their `length` is the time at which they ended. One that has no words is left out.
class Stream {
 public:
  static constexpr double kUsualPause = 1;

  // The recogniser must outlive it, and serve nothing else meanwhile. A pause of so many seconds ends an
  // utterance.
  Stream(Recognizer& recognizer, int rate, double pause = kUsualPause);
  ~Stream();

  // Takes one channel, whose full scale is 32768, and gives the utterances that have ended.
  std::vector<Transcript> Feed(std::span<const float> samples) { return Hear(samples, false); }
  std::vector<Transcript> Finish() { return Hear({}, true); }
  // The words since the last utterance, which may still change.
  std::string Partial();
  // If not, Partial recognises all those words again, once for each second of audio.
  bool is_exact() const { return is_exact_; }

 private:
  std::vector<Transcript> Hear(std::span<const float> samples, bool ends);

  std::unique_ptr<Listener> listener_;  // Until the end.
  bool is_exact_;
  Resampler resampler_;
};

// All the utterances of a stream of the recording, as one.
Transcript TranscribeAsStream(Recognizer& recognizer, const Recording& audio);

}  // namespace jebena

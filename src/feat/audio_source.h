// A pass over a corpus's audio that goes on past bad files, so that one run names them all.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "feat/audio.h"

namespace jebena {

struct AudioSourceOptions {
  // Lines of "utterance recording start end [channel]", in seconds; an end of -1 is the recording's. Without
  // this file, each recording is an utterance.
  std::string segments;
  // A segment that ends less than this past its recording is clamped.
  double max_overshoot = 0.5;
  // Where to list bad utterances, as "key<TAB>cause", instead of failing.
  std::string skipped_list;
};

class AudioSource {
 public:
  AudioSource(std::string specifier, AudioSourceOptions options);

  // Calls `analyse` for each utterance, then `write`. An Error in reading or analysing makes the utterance a
  // bad one; an Error in writing ends the pass. At the end, throws if any was bad, unless the specifier has
  // the option p or there is a skipped_list.
  void ForEach(FunctionRef<void(const std::string& key, Audio)> analyse,
               FunctionRef<void(const std::string& key)> write);

  int64_t good() const { return good_; }
  int64_t bad() const { return bad_; }

 private:
  using Visitor = FunctionRef<void(const std::string& key, FunctionRef<Audio()> load)>;
  void VisitRecordings(Visitor visit) const;
  void VisitSegments(Visitor visit) const;

  std::string specifier_;
  AudioSourceOptions options_;
  int64_t good_ = 0, bad_ = 0;
};

}  // namespace jebena

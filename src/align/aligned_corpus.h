// Gathers the alignments of a corpus's utterances, and writes a file for each recording.
#pragma once

#include "bundle/transcript.h"
#include "letters/clips.h"

namespace jebena {

class AlignedCorpus {
 public:
  // The files will lie in `folder` as the recordings do in theirs. Throws if that would replace any.
  AlignedCorpus(DataDir data, const std::string& folder, std::string format);

  const DataDir& data() const { return data_; }
  // Those of a recording follow each other.
  const std::vector<Clip>& clips() const { return clips_; }
  // With times from the start of the utterance. A recording is written once all of its own have come.
  void Add(const std::string& utterance, Transcript alignment);
  void Omit(const std::string& utterance) { Add(utterance, {}); }
  int written() const { return written_; }

 private:
  struct Recording {
    std::string file;
    int missing = 0;
    std::multimap<double, Transcript> parts = {};  // By their beginnings.
  };

  void Write(const std::string& place, Recording& recording);

  DataDir data_;
  std::vector<Clip> clips_;
  std::string format_;
  std::map<std::string, Recording> recordings_;  // By their places.
  int written_ = 0;
};

}  // namespace jebena

// Segments of long recordings, in any order, in time and memory that follow the segment.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feat/audio.h"
#include "feat/encoded_audio.h"
#include "feat/sound_file.h"

namespace jebena {

struct Segment {
  // "recording start end [channel]", in seconds; an end of -1 is the recording's.
  static Segment Parse(const std::string& text, double max_overshoot);

  Audio CutFrom(const Audio& whole) const;
  // Throws unless it lies in a recording that is so long.
  void Check(double seconds) const;

  std::string recording;
  double start, end, max_overshoot;
  std::optional<int> channel;
};

// Differs once a file has changed. Empty for anything else.
std::string StampOfFile(const std::string& place);

class SegmentReader {
 public:
  // `place` is as in wav.scp.
  Audio Read(const std::string& place, const Segment& segment);

 private:
  struct Recording {
    Recording(std::string name, std::shared_ptr<EncodedAudio> bytes)
        : name(std::move(name)), encoded(std::move(bytes)), file(encoded->bytes()) {}

    std::string name;
    std::shared_ptr<EncodedAudio> encoded;
    SoundFile file;
  };

  Recording& Open(const std::string& place);
  std::shared_ptr<EncodedAudio> OutputOf(const std::string& command);

  std::list<Recording> open_;  // The last used first.
  std::map<std::string, std::shared_ptr<EncodedAudio>> outputs_;
  size_t output_bytes_ = 0;
};

}  // namespace jebena

// The audio or the images of a data directory's utterances, in any order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/content_hash.h"
#include "data/data_dir.h"
#include "feat/segment_reader.h"

namespace jebena {

struct Clip {
  std::string id;
  std::string place;    // As in wav.scp or images.scp.
  std::string segment;  // "recording start end [channel]", or empty for all of it.
};

// In the order of their ids. `folder` is for messages.
std::vector<Clip> ClipsOf(const DataDir& data, const std::string& folder);
std::vector<Clip> ImagesOf(const DataDir& data, const std::string& folder);

// Of the clips, and of their files' sizes and times of change, so it differs once any audio does. Nothing if
// that cannot be told: for a command, or a file so new that another change could get the same time.
std::optional<ContentHash> StampOf(const std::vector<Clip>& clips);

// A file is decoded only if its audio is asked for.
class ClipReader {
 public:
  // Of the content; where it is stored plays no part.
  ContentHash HashOf(const Clip& clip);
  Audio AudioOf(const Clip& clip);

 private:
  void Open(const std::string& place);

  std::string place_, bytes_;
  std::optional<Audio> audio_;
  ContentHash hash_;
  // For segments: the hash of each recording, by its place and stamp.
  std::map<std::string, ContentHash> hashes_;
  SegmentReader segments_;
};

}  // namespace jebena

// Audio that is read as it arrives, from a pipe or a device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"

struct sf_private_tag;

namespace jebena {

class LiveAudio {
 public:
  // A path, or "-". With a `raw_rate`, it has one channel of 16-bit samples and no header; otherwise it is
  // WAV.
  LiveAudio(const std::string& name, int raw_rate);

  int rate() const { return rate_; }
  // Waits for so many samples, and mixes their channels. Gives fewer only at the end.
  std::vector<float> Read(int count);
  // Whether more has arrived already.
  bool IsWaiting() const;

 private:
  FileDescriptor descriptor_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
  int rate_ = 0, channels_ = 0;
};

}  // namespace jebena

// A recording of any length, as one channel at a chosen rate, in memory that does not grow with it.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jebena {

class AudioStream {
 public:
  // Takes any extended file name.
  AudioStream(const std::string& name, int rate);
  ~AudioStream();

  int source_rate() const;
  // As the header has it; 0 if it does not say.
  double stated_seconds() const;
  // Appends some samples, whose full scale is 32768. False once there are no more.
  bool Append(std::vector<float>& signal);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena

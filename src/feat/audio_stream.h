// A recording of any length, as one channel at a chosen rate, in memory that does not grow with it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jebena {

// A file under any extended name, or the caller's samples: one channel, whose full scale is 32768.
struct Recording {
  Recording(std::string file) : file(std::move(file)) {}  // NOLINT(google-explicit-constructor)
  Recording(const char* file) : file(file) {}             // NOLINT(google-explicit-constructor)
  Recording(std::span<const float> samples, int rate);

  bool is_file() const { return rate == 0; }

  std::string file;
  std::span<const float> samples;
  int rate = 0;
};

// Throws unless audio can have that rate.
void CheckSampleRate(int rate);

class AudioStream {
 public:
  AudioStream(const Recording& recording, int rate);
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

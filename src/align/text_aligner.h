// The times of a text's words in a recording.
#pragma once

#include "align/acoustics.h"
#include "bundle/transcript.h"
#include "feat/audio_stream.h"

namespace jebena {

class TextAligner {
 public:
  // The device must outlive it. `language` is for the lower case.
  TextAligner(const BundleFolder& bundle, Device& device, std::string language);
  // Shares the other's model, and may serve another thread.
  TextAligner(const TextAligner& other, Device& device)
      : model_(other.model_->Twin(device)), sounds_(other.sounds_), language_(other.language_) {}

  // The times of the lines play no part. Words that are not heard are no error.
  Transcript Align(const Recording& audio, const std::vector<Passage>& lines);

 private:
  using Pronunciations = std::vector<Acoustics::Symbols>;

  const Pronunciations& Pronounce(const std::string& word);
  Ways WaysOf(const std::vector<std::string>& words, int index);

  std::unique_ptr<Acoustics> model_;
  SoundSet sounds_;
  std::string language_;
  std::map<std::string, Pronunciations> known_;
};

// Says in a sentence what is marked.
std::string DescribeMarks(const Transcript& alignment);
// Throws if no word was heard.
void CheckAnyHeard(const Transcript& alignment);

}  // namespace jebena

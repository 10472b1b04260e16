// What aligning needs of a model, whether it knows phones or letters.
#pragma once

#include "align/text_search.h"
#include "bundle/folder.h"
#include "device/device.h"

namespace jebena {

class Acoustics {
 public:
  using Symbols = std::vector<int>;

  virtual ~Acoustics() = default;

  // Another, which shares the model and may serve another thread.
  virtual std::unique_ptr<Acoustics> Twin(Device& device) const = 0;

  virtual int rate() const = 0;
  virtual double frame_seconds() const = 0;
  virtual void BeginRecording() {}
  virtual Matrix Scores(std::vector<float> piece) = 0;

  // "phones" or "letters".
  virtual const char* kind() const = 0;
  virtual std::string Name(int symbol) const = 0;
  virtual SoundSet Sounds() const = 0;
  // None if it cannot pronounce the word as that is written.
  virtual std::vector<Symbols> Pronounce(const std::string& word) const = 0;
  // Between two neighbours, which may be Sound::kPause.
  virtual std::vector<Sound> SoundsOf(int before, const Symbols& word, int after) const = 0;
  virtual std::vector<Sound> Pauses(int before, int after) const = 0;
};

// The device must outlive them.
std::unique_ptr<Acoustics> OpenChainAcoustics(const BundleFolder& bundle, Device& device);
std::unique_ptr<Acoustics> OpenLetterAcoustics(const BundleFolder& bundle, Device& device);

}  // namespace jebena

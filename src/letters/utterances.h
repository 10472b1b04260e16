// The transcribed utterances that a letter model trains or is validated on. A line image is one too.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "letters/letter_model.h"

namespace jebena {

struct UtteranceOptions {
  // --augment, --feature-cache and --skip-bad.
  void Register(Options& options);

  std::string augment;        // Any number of "name[key=value,...]", with spaces between them.
  std::string feature_cache;  // A folder. It changes no result.
  bool skip_bad = false;      // Leave out audio that cannot be read, instead of failing.
};

struct Utterance {
  std::string id;
  std::vector<std::string> words;
  std::vector<int> target;
  double seconds = 0;
  // Of the network's input: without augmentation, and the most that any augmentation can make of them.
  int frames = 0, most_frames = 0;
  int height = 0;  // Of an image, whose frames are its columns.
};

class Utterances {
 public:
  // `folders` are data directories, separated by commas. Looks at all the text and audio, and throws with a
  // list of every unknown character or unreadable file. Utterances too short for their targets are named in
  // warnings and left out; if none is left, that is an Error. Keeps no reference to the model.
  Utterances(const LetterModel& model, const std::string& folders, const UtteranceOptions& options,
             int seed = 0);
  Utterances(Utterances&&) noexcept;
  ~Utterances();

  int size() const;
  const Utterance& operator[](int index) const;
  double seconds() const;
  // "5m03s of audio", or "1.2 megapixels".
  std::string Amount() const;
  int left_out() const;
  // A line for each of those: its id, a tab and the cause.
  const std::string& causes() const;
  // Of the ids, the targets and the audio's content, in order; not of paths or options.
  uint64_t digest() const;

  // These may be called from any thread. Without augmentation:
  Matrix Features(int index) const;
  // With it: a function of the seed and the arguments alone. `progress` runs from 0 to 1 over the training,
  // for ramps. The frames always suffice for the target.
  Matrix Features(int index, int epoch, double progress) const;
  // The rows of that matrix, without touching the audio.
  int Frames(int index, int epoch, double progress) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena

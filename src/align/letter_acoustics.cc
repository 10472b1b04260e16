#include "align/acoustics.h"
#include "bundle/letter_parts.h"
#include "letters/scorer.h"

namespace jebena {
namespace {

class LetterAcoustics final : public Acoustics {
 public:
  LetterAcoustics(LetterModel model, Device& device)
      : alphabet_(model.alphabet),
        rate_(model.features.sample_rate),
        frame_seconds_(model.FrameSeconds()),
        scorer_(device, model) {}
  LetterAcoustics(const LetterAcoustics& other, Device& device)
      : alphabet_(other.alphabet_),
        rate_(other.rate_),
        frame_seconds_(other.frame_seconds_),
        scorer_(device, other.scorer_) {}

  std::unique_ptr<Acoustics> Twin(Device& device) const override {
    return std::make_unique<LetterAcoustics>(*this, device);
  }

  int rate() const override { return rate_; }
  double frame_seconds() const override { return frame_seconds_; }
  const char* kind() const override { return "letters"; }
  std::string Name(int symbol) const override { return alphabet_.Name(symbol); }

  Matrix Scores(std::vector<float> piece) override {
    const int samples = static_cast<int>(piece.size());
    return scorer_.Scores(Audio{rate_, Matrix(1, samples, std::move(piece))});
  }

  SoundSet Sounds() const override {
    SoundSet sounds{Pauses(Sound::kPause, Sound::kPause), true};
    for (int label = 0; label < alphabet_.blank(); ++label) {
      if (label != alphabet_.separator()) sounds.all.push_back({label, alphabet_.blank(), label});
    }
    return sounds;
  }

  std::vector<Symbols> Pronounce(const std::string& word) const override {
    std::vector<std::string> unknown;
    const Symbols tokens = alphabet_.Spell(word, &unknown);
    if (tokens.empty() || !unknown.empty()) return {};
    return {alphabet_.Pack(tokens)};
  }

  std::vector<Sound> SoundsOf(int, const Symbols& word, int) const override {
    std::vector<Sound> sounds;
    for (const int label : word) sounds.push_back({label, alphabet_.blank(), label});
    return sounds;
  }

  std::vector<Sound> Pauses(int, int) const override {
    std::vector<Sound> pauses;
    for (const int label : {alphabet_.blank(), alphabet_.separator(), alphabet_.surround()}) {
      if (label >= 0) pauses.push_back({label, alphabet_.blank(), Sound::kPause});
    }
    return pauses;
  }

 private:
  Alphabet alphabet_;
  int rate_;
  double frame_seconds_;
  LetterScorer scorer_;
};

}  // namespace

std::unique_ptr<Acoustics> OpenLetterAcoustics(const BundleFolder& bundle, Device& device) {
  LetterModel model = ReadLetterModel(LetterParts::Read(bundle).model);
  if (model.features.is_image()) Fail("{} reads images, and only speech is aligned", bundle.path);
  if (model.alphabet.is_asg()) Fail("{} is an ASG model; aligning needs a chain or CTC model", bundle.path);
  return std::make_unique<LetterAcoustics>(std::move(model), device);
}

}  // namespace jebena

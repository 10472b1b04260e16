#include "bundle/letter_recognizer.h"

#include <cmath>

#include "bundle/letter_times.h"
#include "bundle/pieces.h"
#include "letters/scorer.h"

namespace jebena {
namespace {

class LetterRecognizer final : public Recognizer {
 public:
  LetterRecognizer(const LetterParts& parts, Device& device)
      : model_(ReadLetterModel(parts.model)),
        decoder_(model_.alphabet, model_.transitions, parts.search),
        scorer_(device, model_) {}

  Transcript Transcribe(const std::string& file) override {
    if (model_.features.is_image()) return ReadLine(LoadImage(file));
    const int rate = model_.features.sample_rate;
    return TranscribeInPieces(file, rate, [&](std::vector<float> piece) {
      const int samples = static_cast<int>(piece.size());
      return WordsOf(scorer_.Scores(Audio{rate, Matrix(1, samples, std::move(piece))}),
                     static_cast<double>(samples) / rate);
    });
  }

 private:
  Transcript ReadLine(const Image& image) {
    const ImageOptions& options = model_.features.image;
    const Matrix features = ImageFeatures(options, image), scores = scorer_.ScoresOfFeatures(features);
    if (scores.empty()) Fail("the image is too small for the network");
    // The features are those of the image scaled, and then padded.
    const double width = image.width(), scale = width / (features.rows() - 2 * options.pad);
    Transcript transcript{WordsOf(scores, features.rows()), width, true};
    for (RecognizedWord& word : transcript.words) {
      for (double* place : {&word.begin, &word.end})
        *place = std::clamp(std::round(scale * (*place - options.pad)), 0.0, width);
      if (options.mirror) word.begin = width - std::exchange(word.end, width - word.begin);
    }
    return transcript;
  }

  // The frames of the scores are spread evenly over `length`.
  std::vector<RecognizedWord> WordsOf(const Matrix& scores, double length) const {
    const std::vector<std::string> text = decoder_.Decode(scores).words;
    const LineOrder order = model_.alphabet.order();
    std::vector<RecognizedWord> scanned = PlaceWords(InScanOrder(text, order), model_.alphabet, scores,
                                                     model_.transitions),
                                words;
    for (const std::string& word : std::span(text).first(std::min(text.size(), scanned.size()))) {
      auto place = std::ranges::find(scanned, Join(InScanOrder({word}, order), ""), &RecognizedWord::text);
      if (place == scanned.end()) place = scanned.begin();
      words.emplace_back(*place).text = word;
      scanned.erase(place);
    }
    for (RecognizedWord& word : words) {
      word.begin *= length / scores.rows();
      word.end *= length / scores.rows();
    }
    return words;
  }

  LetterModel model_;
  LetterDecoder decoder_;
  LetterScorer scorer_;
};

}  // namespace

std::unique_ptr<Recognizer> OpenLetterRecognizer(const LetterParts& parts, Device& device) {
  return std::make_unique<LetterRecognizer>(parts, device);
}

}  // namespace jebena

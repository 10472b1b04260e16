#include "bundle/letter_recognizer.h"

#include <cmath>

#include "bundle/letter_times.h"
#include "bundle/live_search.h"
#include "bundle/pieces.h"
#include "letters/scorer.h"
#include "model/score_stream.h"

namespace jebena {
namespace {

// All of a letter model but its network.
struct Speller {
  Speller(const LetterModel& model, const LetterDecoderOptions& search)
      : alphabet(model.alphabet),
        transitions(model.transitions),
        frame_seconds(model.features.is_image() ? 0 : model.FrameSeconds()),
        decoder(alphabet, transitions, search) {}

  // The frames of the scores are spread evenly over `length`.
  std::vector<RecognizedWord> Place(const std::vector<std::string>& text, ConstMatrixView scores,
                                    double length) const {
    const LineOrder order = alphabet.order();
    std::vector<RecognizedWord> scanned = PlaceWords(InScanOrder(text, order), alphabet, scores, transitions),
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

  bool IsPause(std::span<const float> frame) const {
    const auto best = std::ranges::max_element(frame) - frame.begin();
    return best == alphabet.blank() || best == alphabet.separator() || best == alphabet.surround();
  }

  Alphabet alphabet;
  Matrix transitions;
  double frame_seconds;
  LetterDecoder decoder;
};

class LiveLetterSearch final : public LiveSearch {
 public:
  LiveLetterSearch(const Speller& speller, LetterScorer& scorer)
      : speller_(speller),
        features_(StreamFeatures(scorer.features())),
        network_(scorer.network()),
        search_(speller.decoder) {}

  double frame_seconds() const override { return speller_.frame_seconds; }
  Matrix Scores(std::span<const float> samples, bool ends) override {
    return network_.Feed(features_.Feed(samples, ends), {}, ends);
  }
  void Advance(ConstMatrixView scores) override { search_.Advance(scores); }

  Guess BestSoFar() const override {
    const ConstMatrixView scores = search_.scores();
    int end = scores.rows();
    while (end > 0 && speller_.IsPause(scores.Row(end - 1))) --end;
    return {search_.WordsSoFar(), scores.rows() - end};
  }

  std::vector<RecognizedWord> Finish() override {
    const Matrix scores(search_.scores());
    return speller_.Place(search_.Finish().words, scores, scores.rows() * frame_seconds());
  }

 private:
  const Speller& speller_;
  FrameStream features_;
  ScoreStream network_;
  LetterDecoder::Stream search_;
};

class LetterRecognizer final : public Recognizer {
 public:
  LetterRecognizer(LetterModel model, const LetterDecoderOptions& search, Device& device)
      : speller_(std::make_shared<Speller>(model, search)), scorer_(device, model) {}
  LetterRecognizer(const LetterRecognizer& other, Device& device)
      : speller_(other.speller_), scorer_(device, other.scorer_) {}

  int rate() const override { return scorer_.features().is_image() ? 0 : scorer_.features().sample_rate; }
  std::unique_ptr<Recognizer> Twin(Device& device) const override {
    return std::make_unique<LetterRecognizer>(*this, device);
  }
  std::unique_ptr<LiveSearch> Listen() override {
    return scorer_.CanStream() ? std::make_unique<LiveLetterSearch>(*speller_, scorer_) : nullptr;
  }

  Transcript Transcribe(const Recording& audio) override {
    if (rate() == 0 && !audio.is_file()) Fail("the model reads images of lines, and not audio");
    if (rate() == 0) return ReadLine(LoadImage(audio.file));
    return TranscribeInPieces(audio, rate(), [&](std::vector<float> piece) {
      const int samples = static_cast<int>(piece.size());
      return WordsOf(scorer_.Scores(Audio{rate(), Matrix(1, samples, std::move(piece))}),
                     static_cast<double>(samples) / rate());
    });
  }

 private:
  Transcript ReadLine(const Image& image) {
    const ImageOptions& options = scorer_.features().image;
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

  std::vector<RecognizedWord> WordsOf(const Matrix& scores, double length) const {
    return speller_->Place(speller_->decoder.Decode(scores).words, scores, length);
  }

  std::shared_ptr<const Speller> speller_;
  LetterScorer scorer_;
};

}  // namespace

std::unique_ptr<Recognizer> OpenLetterRecognizer(const LetterParts& parts, Device& device) {
  return std::make_unique<LetterRecognizer>(ReadLetterModel(parts.model), parts.search, device);
}

}  // namespace jebena

#include "bundle/whisper_recognizer.h"

#include "base/unicode.h"
#include "bundle/pieces.h"
#include "engine/int8.h"
#include "whisper/search.h"
#include "whisper/token_times.h"
#include "whisper/weights.h"

namespace jebena {
namespace {

constexpr const char* kWhisperSettings = "conf/whisper.conf";

void CheckBeam(int beam) {
  constexpr int kWidest = 64;
  if (beam < 1 || beam > kWidest) Fail("--beam must be from 1 to {}, not {}", kWidest, beam);
}

Network ReadForRunning(ModelFiles& files, const WhisperSetup& setup) {
  Network network = ReadWhisperNetwork(files, setup);
  if (Weights(files).has_int8()) ChooseInt8(network.Compile());
  return network;
}

class WhisperRecognizer final : public Recognizer {
 public:
  WhisperRecognizer(ModelFiles files, Device& device, const RecognizerOptions& options)
      : shared_setup_(std::make_shared<WhisperSetup>(WhisperSetup::Of(files, options.language))),
        runner_(device, setup_, ReadForRunning(files, setup_), options.beam) {}
  WhisperRecognizer(const WhisperRecognizer& other, Device& device)
      : shared_setup_(other.shared_setup_), runner_(device, other.runner_) {}

  int rate() const override { return setup_.encoder.sample_rate; }
  std::unique_ptr<Recognizer> Twin(Device& device) const override {
    return std::make_unique<WhisperRecognizer>(*this, device);
  }

  Transcript Transcribe(const Recording& audio) override {
    language_ = setup_.language == "auto" ? -1 : setup_.vocabulary.LanguageToken(setup_.language);
    const double window = 1.0 * setup_.window_samples() / setup_.encoder.sample_rate;
    Transcript transcript =
        TranscribeInPieces(audio, rate(), [&](const std::vector<float>& piece) { return WordsOf(piece); },
                           {window, window / 2, window});
    for (const auto& [code, token] : setup_.vocabulary.languages) {
      if (token == language_) transcript.language = code;
    }
    return transcript;
  }

 private:
  std::vector<RecognizedWord> WordsOf(std::span<const float> signal) {
    const WindowResult result = DecodeWindow(runner_, {signal.begin(), signal.end()}, language_);
    if (result.is_cut_short && std::ssize(signal) > setup_.window_samples() / 8) return WordsOfHalves(signal);
    // The first speech decides, since a later window may have too little to tell by.
    if (!result.tokens.empty()) language_ = result.language;

    const double frame = 1.0 * setup_.encoder.frame_samples / setup_.encoder.sample_rate;
    const Pauses pauses(signal, setup_.encoder.frame_samples);
    const auto piece_of = [&](const WhisperToken& token) -> const std::string& {
      return setup_.vocabulary.pieces[token.id];
    };
    std::vector<RecognizedWord> words;
    for (auto token = result.tokens.begin(); token != result.tokens.end();) {
      const int first_frame = token->first_frame;
      std::string run;
      float confidence = 1;
      do {
        run += piece_of(*token);
        confidence = std::min(confidence, token->probability);
      } while (++token != result.tokens.end() && !piece_of(*token).starts_with(' '));
      const auto [begin, end] = pauses.Trim(first_frame, token[-1].end_frame);
      // A piece may also hold other white space, or the beginning of a character that nothing ends.
      for (const std::string& text : SplitWords(PlainText(run)))
        words.push_back({text, begin * frame, end * frame, confidence});
    }
    return words;
  }

  // Some scripts take more tokens for a window of speech than the decoder has room for.
  std::vector<RecognizedWord> WordsOfHalves(std::span<const float> signal) {
    const size_t third = signal.size() / 3,
                 cut = third + QuietestPlace(signal.subspan(third, third), third / 16);
    const double offset = static_cast<double>(cut) / setup_.encoder.sample_rate;
    std::vector<RecognizedWord> words = WordsOf(signal.first(cut));
    for (const RecognizedWord& word : WordsOf(signal.subspan(cut)))
      words.push_back({word.text, word.begin + offset, word.end + offset, word.confidence});
    return words;
  }

  std::shared_ptr<const WhisperSetup> shared_setup_;
  const WhisperSetup& setup_ = *shared_setup_;
  WhisperRunner runner_;
  int language_ = -1;
};

}  // namespace

void WriteWhisper(const WhisperSetup& setup, Network network, bool int8, const std::string& folder,
                  BundleWriter& writer) {
  for (const auto& [name, bytes] : setup.files) writer.Write(folder + name, bytes);
  WriteWhisperWeights(std::move(network), setup, int8, writer.Add(folder + "model.safetensors"));
}

void WriteWhisperBundle(const WhisperSetup& setup, Network network, int beam, bool int8,
                        BundleWriter& writer) {
  CheckBeam(beam);
  WriteWhisper(setup, std::move(network), int8, "am/", writer);
  writer.Write(kWhisperSettings, FormatOptions(RecognizerOptions{setup.language, beam}));
}

std::unique_ptr<Recognizer> OpenWhisperRecognizer(const BundleFolder& bundle, Device& device,
                                                  const RecognizerOptions& options) {
  RecognizerOptions settings{.beam = 1};
  bundle.ReadSettings(kWhisperSettings, settings);
  if (!options.language.empty()) settings.language = options.language;
  if (options.beam != 0) settings.beam = options.beam;
  CheckBeam(settings.beam);
  ModelFiles files(bundle.path, [&](const std::string& file) -> std::optional<std::string> {
    if (!bundle.Has("am/" + file)) return std::nullopt;
    return bundle.File("am/" + file).name();
  });
  return std::make_unique<WhisperRecognizer>(std::move(files), device, settings);
}

}  // namespace jebena

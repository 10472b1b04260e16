#include "letters/letter_features.h"

#include <cmath>

#include "base/text.h"
#include "feat/mel_features.h"
#include "feat/whisper_mel.h"
#include "matrix/linalg.h"

namespace jebena {
namespace {

bool IsDeepSpeech(const FeatureSettings& settings) { return settings.kind == "deepspeech"; }

MelOptions MelOptionsOf(const FeatureSettings& settings) {
  MelOptions options(MelKind::kCepstra);
  options.frames.sample_frequency = static_cast<float>(settings.sample_rate);
  options.frames.frame_length_ms = settings.window_ms;
  options.frames.frame_shift_ms = settings.step_ms;
  options.frames.remove_dc_offset = false;
  options.frames.window_type = IsDeepSpeech(settings) ? "periodic-hann" : "hamming";
  options.frames.preemphasis = IsDeepSpeech(settings) ? 0 : 0.97F;
  options.low_frequency = IsDeepSpeech(settings) ? 20 : 0;
  options.bins = settings.filters;
  options.cepstra = settings.cepstra;
  options.lifter = 0;
  options.htk_order = true;  // Scales the first cosine like the others.
  return options;
}

void Standardise(MatrixView values, double added_variance = 0) {
  const double count = static_cast<double>(values.rows()) * values.cols();
  double sum = 0, squares = 0;
  for (int t = 0; t < values.rows(); ++t) {
    for (const float x : values.Row(t)) sum += x;
  }
  const double mean = sum / count;
  for (int t = 0; t < values.rows(); ++t) {
    for (const float x : values.Row(t)) squares += (x - mean) * (x - mean);
  }
  // Digital silence stays at zero.
  constexpr double kLeastDeviation = 1e-5;
  const double scale = 1 / std::max(std::sqrt(squares / count + added_variance), kLeastDeviation);
  for (int t = 0; t < values.rows(); ++t) {
    for (float& x : values.Row(t)) x = static_cast<float>((x - mean) * scale);
  }
}

}  // namespace

FeatureSettings FeatureSettings::Of(const std::string& kind) {
  if (kind == "deepspeech") return {};
  // A column counts as a millisecond, so that the sizes of masks are in pixels.
  if (kind == "image") return {.kind = kind, .step_ms = 1};
  if (kind == "whisper") return {.kind = kind, .window_ms = 25, .step_ms = 10, .filters = 80, .cepstra = 0};
  if (kind == "waveform") return OfWaveform(16000, true);
  if (kind != "wav2letter")
    Fail("the features must be deepspeech, wav2letter, whisper, waveform or image, not {}", Excerpt(kind));
  return {.kind = kind, .window_ms = 25, .step_ms = 10, .cepstra = 0, .normalize = "utterance"};
}

FeatureSettings FeatureSettings::OfWaveform(int sample_rate, bool normalize) {
  const float sample_ms = 1000 / static_cast<float>(sample_rate);
  return {"waveform", sample_rate, sample_ms, sample_ms, 1, 0, normalize ? "utterance" : "none"};
}

void FeatureSettings::Check() const {
  FeatureSettings plain = Of(kind);
  if (is_image()) {
    plain.image = image;
    if (*this != plain) Fail("images take --height, --pad and --invert, and none of the options for audio");
    return image.Check();
  }
  if (image != plain.image) Fail("--height, --pad and --invert are for --features=image");
  if (normalize != "none" && normalize != "utterance" && normalize != "dimension") {
    Fail("--normalize must be none, utterance or dimension, not {}", Excerpt(normalize));
  }
  if (sample_rate < 1000 || sample_rate > 192000) Fail("the sample rate must be from 1000 to 192000 Hz");
  if (kind == "waveform") {
    if (*this != OfWaveform(sample_rate, normalize != "none"))
      Fail("a waveform has no window, step or filters to set");
    return;
  }
  if (kind == "whisper") {
    plain.filters = std::clamp(filters, 1, 128);
    if (*this != plain)
      Fail("Whisper's features have no setting but their filters, of which there may be 128");
    return;
  }
  if (!(step_ms >= 1 && window_ms >= step_ms && window_ms <= 200)) {
    Fail(
        "a window of {} ms every {} ms will not do: the step must be from 1 ms to the window, and that at "
        "most 200 ms",
        window_ms, step_ms);
  }
  if (cepstra < 0 || cepstra > filters) Fail("{} filters cannot give {} cepstra", filters, cepstra);
  const MelOptions options = MelOptionsOf(*this);
  MelFilters(options, SpectrumAnalyser(options.frames).fft_size());
}

int FeatureSettings::FrameCount(int samples) const {
  if (kind == "waveform") return samples;
  if (kind == "whisper") return samples / kWhisperStep;
  return SpectrumAnalyser(MelOptionsOf(*this).frames).FrameCount(samples);
}

FeatureSettings FeatureSettings::Read(Reader& in) {
  in.Expect("<Features>");
  FeatureSettings settings = Of(in.Token());
  if (settings.is_image()) {
    in.Expect("<Height>");
    settings.image.height = in.Int();
    in.Expect("<Pad>");
    settings.image.pad = in.Int();
    in.Expect("<Invert>");
    settings.image.invert = in.Bool();
    settings.Check();
    return settings;
  }
  in.Expect("<SampleRate>");
  settings.sample_rate = in.Int();
  in.Expect("<WindowMs>");
  settings.window_ms = in.Float();
  in.Expect("<StepMs>");
  settings.step_ms = in.Float();
  in.Expect("<Filters>");
  settings.filters = in.Int();
  in.Expect("<Cepstra>");
  settings.cepstra = in.Int();
  in.Expect("<Normalize>");
  settings.normalize = in.Token();
  settings.Check();
  return settings;
}

void FeatureSettings::Write(Writer& out) const {
  out.Token("<Features>").Token(kind);
  if (is_image()) {
    out.Token("<Height>")
        .Int(image.height)
        .Token("<Pad>")
        .Int(image.pad)
        .Token("<Invert>")
        .Bool(image.invert)
        .Newline();
    return;
  }
  out.Token("<SampleRate>").Int(sample_rate);
  out.Token("<WindowMs>").Float(window_ms).Token("<StepMs>").Float(step_ms);
  out.Token("<Filters>").Int(filters).Token("<Cepstra>").Int(cepstra);
  out.Token("<Normalize>").Token(normalize).Newline();
}

std::string FeatureSettings::ToString() const {
  if (is_image())
    return fmt::format("image, height {}, pad {}, invert {}", image.height, image.pad, image.invert);
  return fmt::format("{}, {} Hz, {} ms every {} ms, {} filters, {} cepstra, normalize {}", kind, sample_rate,
                     window_ms, step_ms, filters, cepstra, normalize);
}

std::vector<float> ToSignal(const FeatureSettings& settings, Audio audio) {
  if (settings.is_image()) Fail("the model reads images of lines, and not audio");
  audio = SelectChannel(std::move(audio), -1);
  if (audio.rate != settings.sample_rate) audio = Resample(audio, settings.sample_rate);
  return {audio.samples.values().begin(), audio.samples.values().end()};
}

Matrix Spectrogram(const FeatureSettings& settings, std::span<const float> signal) {
  if (settings.kind == "whisper") return WhisperSpectrogram(signal);
  if (settings.kind == "waveform") {
    Matrix column(static_cast<int>(signal.size()), 1);
    std::ranges::transform(signal, column.data(), [](float sample) { return sample / 32768; });
    return column;
  }
  SpectrumAnalyser analyser(MelOptionsOf(settings).frames);
  Matrix spectrogram(analyser.FrameCount(static_cast<int>(signal.size())), analyser.fft_size() / 2);
  analyser.Analyse(signal, 0, spectrogram, {});
  const float scale = IsDeepSpeech(settings) ? 1.0F / 32768 : 1;
  for (float& value : spectrogram.values()) value = scale * std::sqrt(value);
  return spectrogram;
}

Matrix FeaturesOfSpectrogram(const FeatureSettings& settings, const Matrix& spectrogram) {
  if (spectrogram.empty()) return {0, settings.dim()};
  if (settings.kind == "whisper") return WhisperFeatures(spectrogram, settings.filters);
  if (settings.kind == "waveform") {
    Matrix samples = spectrogram;
    if (settings.normalize != "none") Standardise(samples, 1e-7);
    return samples;
  }
  const MelOptions options = MelOptionsOf(settings);
  Matrix features(spectrogram.rows(), settings.filters);
  Gemm(1, spectrogram, kPlain, MelFilters(options, 2 * spectrogram.cols()), kTransposed, 0, features);
  const float floor = IsDeepSpeech(settings) ? 1e-12F : 1;
  for (float& value : features.values()) value = std::log(std::max(value, floor));
  if (settings.cepstra > 0) {
    Matrix cepstra(features.rows(), settings.cepstra);
    Gemm(1, features, kPlain, LifteredCosines(options), kTransposed, 0, cepstra);
    features = std::move(cepstra);
  }
  if (settings.normalize == "utterance") Standardise(features);
  if (settings.normalize == "dimension") {
    for (int d = 0; d < features.cols(); ++d) Standardise(features.Cols(d, 1));
  }
  return features;
}

Matrix ComputeFeatures(const FeatureSettings& settings, Audio audio) {
  return FeaturesOfSpectrogram(settings, Spectrogram(settings, ToSignal(settings, std::move(audio))));
}

FrameStream StreamFeatures(const FeatureSettings& settings) {
  return {MelOptionsOf(settings).frames, [settings](const std::vector<float>& signal, int64_t) {
            return FeaturesOfSpectrogram(settings, Spectrogram(settings, signal));
          }};
}

}  // namespace jebena

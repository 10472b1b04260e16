#include "letters/encoder_features.h"

#include "base/log.h"
#include "letters/pretrained.h"
#include "model/inference.h"

namespace jebena {
namespace {

// An encoder with a window takes one after the other.
Matrix Encode(const PretrainedEncoder& encoder, Inference& network, std::span<const float> signal, bool pad) {
  const FeatureSettings settings = FeaturesFor(encoder);
  const size_t window =
      encoder.most_frames > 0 ? 1L * encoder.most_frames * encoder.frame_samples : signal.size();
  std::vector<float> values;
  for (size_t first = 0; first < signal.size(); first += window) {
    const size_t length = std::min(window, signal.size() - first);
    std::vector<float> piece(signal.begin() + first, signal.begin() + first + length);
    if (pad) piece.resize(window);
    const Matrix frames = network.Compute(FeaturesOfSpectrogram(settings, Spectrogram(settings, piece)));
    const size_t real = (length + encoder.frame_samples / 2) / encoder.frame_samples * encoder.dim;
    values.insert(values.end(), frames.data(), frames.data() + std::min(real, frames.values().size()));
  }
  if (values.empty()) Fail("the audio is shorter than one frame");
  const int rows = static_cast<int>(values.size() / encoder.dim);
  return {rows, encoder.dim, std::move(values)};
}

}  // namespace

void EncoderFeatureOptions::Register(Options& options) {
  options.Add("layer", &layer, "How many of the transformer's blocks to run; -1 for all, with the last norm");
  options.Add("pad", &pad,
              "Give Whisper the 30 seconds that it was trained on; without, short audio takes far less time");
  options.Add("segments", &source.segments, "A file that cuts the recordings into utterances");
  options.Add("write-skipped", &source.skipped_list, "List bad utterances in this file instead of failing");
  writer.Register(options);
  device.Register(options);
}

void ExtractEncoderFeatures(const EncoderFeatureOptions& options, const std::string& model,
                            const std::string& audio_specifier, const std::string& feature_specifier) {
  const auto device = OpenDevice(options.device);
  ModelFiles files(model);
  PretrainedEncoder::TypeOf(files);
  Weights weights(files);
  const PretrainedEncoder encoder = PretrainedEncoder::Describe(files, weights);
  if (options.layer < -1 || options.layer > encoder.blocks())
    Fail("--layer must be from 0 to {} for {}, or -1", encoder.blocks(), model);
  Inference network(*device, encoder.Build(weights, options.layer < 0 ? encoder.blocks() : options.layer), {},
                    {.whole_sequences = true});
  Log("Frames of {} values, every {:g} ms", encoder.dim,
      1000.0 * encoder.frame_samples / encoder.sample_rate);

  AudioSource source(audio_specifier, options.source);
  FeatureWriter writer(feature_specifier, options.writer);
  Matrix features;
  source.ForEach(
      [&](const std::string&, Audio audio) {
        features = Encode(encoder, network, ToSignal(FeaturesFor(encoder), std::move(audio)), options.pad);
      },
      [&](const std::string& key) { writer.Write(key, features); });
  writer.Commit();
  Log("Done {} utterances, failed for {}", source.good(), source.bad());
}

}  // namespace jebena

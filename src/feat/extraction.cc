#include "feat/extraction.h"

#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "feat/cmvn.h"

namespace jebena {
namespace {

// Brings audio to one channel at the rate of the analysis, and counts what that took.
class Conditioner {
 public:
  explicit Conditioner(const ExtractionOptions& options) : options_(options) {}

  std::vector<float> Signal(Audio audio) {
    const int rate = static_cast<int>(std::lround(options_.mel.frames.sample_frequency));
    const bool down = audio.rate > rate, up = audio.rate < rate;
    if ((down && !options_.allow_downsample) || (up && !options_.allow_upsample)) {
      Fail("the audio is at {} Hz, but --sample-frequency is {}; change that, or give --allow-{}sample=true",
           audio.rate, rate, up ? "up" : "down");
    }
    mixed_ += audio.samples.rows() > 1 && options_.channel == -1 ? 1 : 0;
    downsampled_ += down ? 1 : 0;
    upsampled_ += up ? 1 : 0;
    audio = SelectChannel(std::move(audio), options_.channel);
    if (down || up) audio = Resample(audio, rate);
    return {audio.samples.values().begin(), audio.samples.values().end()};
  }

  void Report() const {
    if (mixed_ > 0) Log("Audio with its channels mixed (--channel chooses one): {}", mixed_);
    if (downsampled_ > 0) Log("Audio downsampled: {}", downsampled_);
    if (upsampled_ > 0) Warn("Audio upsampled, so that its highest bands are empty: {}", upsampled_);
  }

 private:
  const ExtractionOptions& options_;
  int64_t mixed_ = 0, downsampled_ = 0, upsampled_ = 0;
};

// The steps keep this line beside the features, to refuse a model that was trained on others.
void LogSettings(ExtractionOptions extraction) {
  Options shown("", {});
  extraction.mel.Register(shown);
  shown.Add("subtract-mean", &extraction.subtract_mean, "");
  Log("Feature settings: {}", Join(shown.Defaults(), " "));
}

}  // namespace

void ExtractionOptions::Register(Options& options) {
  mel.Register(options);
  writer.Register(options);
  options.Add("channel", &channel, "The channel to use, from 0; -1 mixes them all");
  options.Add("allow-downsample", &allow_downsample, "Resample audio whose rate is above --sample-frequency");
  options.Add("allow-upsample", &allow_upsample, "Resample audio whose rate is below --sample-frequency");
  options.Add("subtract-mean", &subtract_mean, "Centre each utterance's features on zero");
  options.Add("min-duration", &min_duration, "Leave out utterances of fewer seconds");
  options.Add("write-utt2dur", &durations_specifier, "A table to receive each utterance's seconds");
  options.Add("segments", &source.segments, "A file that cuts the recordings into utterances");
  options.Add("write-skipped", &source.skipped_list, "List bad utterances in this file instead of failing");
  options.AddFixed("output-format", "kaldi");
  options.AddFixed("vtln-warp", "1");
  options.AddFixed("vtln-map", "");
  for (const char* name : {"vtln-low", "vtln-high", "utt2spk", "debug-mel", "max-feature-vectors"}) {
    options.AddIgnored(name);
  }
}

void ExtractFeatures(const ExtractionOptions& options, const std::string& audio_specifier,
                     const std::string& feature_specifier) {
  MelExtractor extractor(options.mel);
  LogSettings(options);
  Conditioner conditioner(options);
  AudioSource source(audio_specifier, options.source);
  FeatureWriter writer(feature_specifier, options.writer);
  TableWriter<float> durations(options.durations_specifier);
  Matrix features;
  float seconds = 0;
  int64_t written = 0;
  source.ForEach(
      [&](const std::string& key, Audio audio) {
        seconds = static_cast<float>(audio.Seconds());
        if (seconds < options.min_duration) return;
        features = extractor.Compute(conditioner.Signal(std::move(audio)), key);
        if (features.empty()) Fail("the audio lasts {:.4f} s, which is less than one frame", seconds);
        if (options.subtract_mean) SubtractMean(features);
      },
      [&](const std::string& key) {
        if (seconds < options.min_duration) return Warn("'{}' is left out: it is below --min-duration", key);
        writer.Write(key, features);
        durations.Write(key, seconds);
        ++written;
      });
  if (written == 0 && source.good() > 0) Fail("every utterance is shorter than --min-duration");
  writer.Commit();
  durations.Commit();
  conditioner.Report();
  Log("Done {} out of {} utterances.", written, source.good() + source.bad());
}

}  // namespace jebena
